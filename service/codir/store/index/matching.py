"""A filter applied to a record, as Qdrant applies it to the record's point.

A record can change between the index's answer and its own reading, so each hit is checked again.
"""

import operator
from typing import Any

from codir.store.index.filters import Filter
from codir.store.index.interface import PAYLOAD_FIELDS
from codir.store.records.record import Record

_COMPARE = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


class _LazyPayload(dict[str, Any]):
    """A record's payload, whose fields are built when a filter asks: most ask only for labels."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def __missing__(self, field: str) -> Any:
        value = PAYLOAD_FIELDS[field](self._record, self._record.filterable)
        self[field] = set(value.split()) if field == "words" else value
        return self[field]


def matches(selection: Filter, record: Record) -> bool:
    """Return whether `record` passes the filter `selection`."""
    return _holds(selection, _LazyPayload(record), record.number)


def _holds(condition: Filter, payload: dict[str, Any], number: int) -> bool:
    """Return whether the point with this payload and number meets `condition`."""
    match condition:
        case {"key": key, "match": {"any": wanted}}:
            values = payload[key] if isinstance(payload[key], list) else [payload[key]]
            return not set(wanted).isdisjoint(values)
        case {"key": key, "match": {"text_any": word}}:
            return word in payload[key]
        case {"key": key, "range": bounds}:
            return all(_COMPARE[name](payload[key], bound) for name, bound in bounds.items())
        case {"nested": {"key": key, "filter": inner}}:
            return any(_holds(inner, item, number) for item in payload[key.removesuffix("[]")])
        case {"has_id": numbers}:
            return number in numbers
    must, must_not, should = (
        [_holds(part, payload, number) for part in condition.get(clause, ())]
        for clause in ("must", "must_not", "should")
    )
    return all(must) and not any(must_not) and (any(should) or not should)
