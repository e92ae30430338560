"""A filter applied to a record, as Qdrant applies it to the record's point.

A record can change between the index's answer and its own reading, so each hit is checked again.
"""

import operator
from typing import Any

from codir.store.index.filters import Filter
from codir.store.index.interface import payload_of
from codir.store.records.record import Record

_COMPARE = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def matches(selection: Filter, record: Record) -> bool:
    """Return whether `record` passes the filter `selection`."""
    # Most filters name only labels, and a record's terms take longer to build than to fetch.
    labels_only = all(x.get("key") == "labels" for clause in selection.values() for x in clause)
    payload = {"labels": [*record.labels]} if labels_only else payload_of(record)
    return _holds(selection, payload, record.number)


def _holds(condition: Filter, payload: dict[str, Any], number: int) -> bool:
    """Return whether the point with this payload and number meets `condition`."""
    match condition:
        case {"key": key, "match": {"any": wanted}}:
            values = payload[key] if isinstance(payload[key], list) else [payload[key]]
            return not set(wanted).isdisjoint(values)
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
