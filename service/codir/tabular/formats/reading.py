"""Bytes to a table. The format is told by the content, never by the file's name."""

import io
import json
import re
from collections.abc import Collection
from itertools import chain, count
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from codir.errors import InvalidInput, UnreadableFile
from codir.tabular.formats.delimited import read_delimited
from codir.tabular.formats.table import Table, listing, quote, tidy_header
from codir.tabular.formats.workbook import read_workbook, typed
from codir.tabular.limits import check_bytes, check_shape

FORMATS = "Save it as CSV, TSV, XLSX, Parquet or JSON."
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def read_table(
    data: bytes, name: str, sheet: str | None = None, expected: Collection[str] = ()
) -> Table:
    """`expected` are column names that the caller will look for."""
    check_bytes(name, len(data))
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, name, sheet, expected)
    if data.startswith(b"PAR1"):
        return _read_parquet(data, name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableFile(f"{name} is an old .xls workbook, or has a password. {FORMATS}")
    text = _decode(data, name)
    if re.match(r'\s*(\[\s*[{\]]|\{\s*")', text):
        return from_json(parse_json(text, name), name)
    return read_delimited(text, name, expected)


def _decode(data: bytes, name: str) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)[
        "encoding"
    ]
    if encoding is None:
        raise UnreadableFile(f"{name} is not a table. {FORMATS}")
    try:
        return data.decode(encoding).replace("\0", "")  # fixed-width exports pad with NUL
    except UnicodeDecodeError:
        raise UnreadableFile(f"{name} is in an unknown encoding. Save it as UTF-8.") from None


def _read_parquet(data: bytes, name: str) -> Table:
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        # pandas saves a frame's index under such a name.
        saved = [c for c in file.schema_arrow if not c.name.startswith("__index_level_")]
        check_shape(name, rows := file.metadata.num_rows, len(saved))
        nested = [column.name for column in saved if pa.types.is_nested(column.type)]
        flat = [column.name for column in saved if column.name not in nested]
        batches: dict[str, list[pa.Array]] = {title: [] for title in flat}
        unpacked = 0
        for batch in file.iter_batches(2048, columns=flat):
            for title, cells in zip(flat, batch.columns, strict=False):
                batches[title].append(cells.cast(pa.string()).fill_null(""))
                unpacked += batches[title][-1].nbytes
            check_bytes(name, unpacked, unpacked=True)
    except (pa.ArrowException, OSError) as error:
        raise UnreadableFile(f"{name} is damaged Parquet: {error}. Save it again.") from None
    names = [column.name for column in saved]
    columns = tuple(pa.concat_arrays(batches.get(n) or [pa.repeat("", rows)]) for n in names)
    return Table(
        name, tidy_header(names), columns, np.arange(1, rows + 1), nested=tidy_header(nested)
    )


def parse_json(text: str | bytes, name: str) -> Any:
    objects = count()

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        check_shape(name, next(objects) // 2, 0)  # a body may hold two tables
        if len(members) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(key for key in keys if keys.count(key) > 1)
            raise InvalidInput(f"{name} has a duplicate key, {quote(twice)}. Rename or remove one.")
        return members

    try:
        return json.loads(text, object_pairs_hook=unique)
    except InvalidInput:
        raise
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} is not valid JSON: {error}.") from None


def from_json(rows: Any, name: str) -> Table:
    """A list of row objects, alone or as `{"rows": [...]}`. A key that a row lacks is missing."""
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
            columns.append(pa.array(map(typed, cells), pa.string()))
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
    )


def _lacking_keys(rows: list[dict[str, Any]], keys: list[str], name: str) -> tuple[str, ...]:
    """A key that is mistyped in one row would otherwise lose its value in silence."""
    short = [number for number, row in enumerate(rows, 1) if len(row) < len(keys)]
    if not short:
        return ()
    lacking = [quote(key) for key in keys if any(key not in row for row in rows)]
    return (
        f"{name} lacks a key that other rows have in row {listing(short)}: {listing(lacking)}. "
        "It counts as missing.",
    )
