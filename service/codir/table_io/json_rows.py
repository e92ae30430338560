"""Rows as JSON objects: in a list, or one to a line."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count
from typing import Any, Final

import numpy as np
import pyarrow as pa

from codir.errors import InvalidInput
from codir.table_io.limits import check_shape
from codir.table_io.table import Dialect, Table, cell_text, join_some, quote, tidy_header

# No single JSON document holds this: a string has no raw line break, and a list has commas.
NEXT_LINE = r"\}(?=[ \t]*[\r\n]\s*\{)"


def read_json(text: str, name: str) -> Table:
    """Read a JSON list of row objects, or JSON Lines."""
    rows, breaks = parse_json_or_lines(text, name)
    one_line = isinstance(rows, dict) and not any(isinstance(v, list | dict) for v in rows.values())
    table = from_json([rows] if one_line else rows, name)
    kind: Final = "jsonl" if breaks or one_line else "json"
    return replace(table, dialect=replace(table.dialect, kind=kind))


def parse_json_or_lines(text: str, name: str) -> tuple[Any, bool]:
    """Return a JSON document, or the list of several lines' objects, and whether it was lines."""
    joined, breaks = re.subn(NEXT_LINE, "},", text)
    return parse_json(f"[{joined}]" if breaks else text, name), bool(breaks)


def extend_json(table: Table, added: Mapping[str, np.ndarray]) -> bytes:
    """Return the table's JSON with the `added` columns in each row object."""
    answers = zip(*(values.tolist() for values in added.values()), strict=True)
    lines = [
        json.dumps(
            table.dialect.objects[n - 1] | dict(zip(added, row, strict=True)),
            ensure_ascii=False,
            default=str,
        )
        for n, row in zip(table.row_numbers, answers, strict=True)
    ]
    text = "\n".join(lines) if table.dialect.kind == "jsonl" else "[" + ",\n".join(lines) + "]"
    return f"{text}\n".encode(errors="backslashreplace")


def parse_json(text: str | bytes, name: str) -> Any:
    """Parse JSON, and refuse duplicate keys and more objects than two tables may have."""
    objects = count()

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        check_shape(name, next(objects) // 2, 0)  # a body may hold two tables
        if len(members) < len(pairs):
            [(twice, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InvalidInput(f"{name} has a duplicate key, {quote(twice)}. Rename or remove one.")
        return members

    try:
        return json.loads(text, object_pairs_hook=unique)
    except InvalidInput:
        raise
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} is not valid JSON: {error}.") from None


def from_json(rows: Any, name: str) -> Table:
    """Return the table of a list of row objects, given alone or as `{"rows": [...]}`."""
    if isinstance(rows, dict) and list(rows) == ["rows"]:
        rows = rows["rows"]
    if not (isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
        raise InvalidInput(f'{name} must be a list of row objects, like [{{"age": 41}}].')
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    check_shape(name, len(rows), len(names))
    columns, nested = [], []
    try:
        for title in names:
            cells = [row.get(title) for row in rows]
            if any(isinstance(cell, list | dict) for cell in cells):
                nested.append(title)
                cells = [None] * len(rows)
            columns.append(pa.array(map(cell_text, cells), pa.string()))
        "".join(names).encode()
    except UnicodeEncodeError:
        raise InvalidInput(f"{name} has half of a Unicode surrogate pair. Remove it.") from None
    return Table(
        name,
        header=tidy_header(names),
        cells=tuple(columns),
        row_numbers=np.arange(1, len(rows) + 1),
        warnings=_lacking_keys(rows, names, name),
        nested=tidy_header(nested),
        dialect=Dialect("json", objects=rows),
    )


def _lacking_keys(rows: list[dict[str, Any]], keys: list[str], name: str) -> tuple[str, ...]:
    """Return a warning if some rows lack a key, since a mistyped one would lose its value."""
    short = [number for number, row in enumerate(rows, 1) if len(row) < len(keys)]
    if not short:
        return ()
    lacking = [quote(key) for key in keys if any(key not in row for row in rows)]
    return (
        f"{name} lacks a key that other rows have in row {join_some(short)}: {join_some(lacking)}. "
        "It counts as missing.",
    )
