"""Bytes to a table. The format is told by the content, never by the file's name."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from codir.errors import InvalidInput, UnreadableFile
from codir.tabular.grid import HEADER_WITHIN, from_grid
from codir.tabular.limits import MAX_ROWS, check_bytes, check_shape
from codir.tabular.table import Table, quote, tidy_header
from codir.tabular.workbook import read_workbook, typed

FORMATS = "Save it as CSV, TSV, XLSX, Parquet or JSON."
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
SNIFFED_CHARACTERS = 8000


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
    return _read_csv(text, name, expected)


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


def _read_csv(text: str, name: str, expected: Collection[str]) -> Table:
    if declared := re.match(r'"?sep=([^\r\n])"?[,;\t]*(\r\n|\r|\n)', text, re.IGNORECASE):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _sniff(text)
    if '"' not in text:  # lines are then rows, which are far quicker to count than to read
        filled = re.finditer(r"[^\s,;][^\r\n]*", text)
        check_shape(name, sum(1 for _ in islice(filled, 2 * MAX_ROWS)) - HEADER_WITHIN, 0)
    table = from_grid(name, _records(text, delimiter, name), expected)
    return replace(table, decimal_mark="." if delimiter == "," else None)


def _sniff(text: str) -> str:
    # Whole lines, and enough of them to outvote a title even when they are very wide.
    lines = [line[0] for line in islice(re.finditer(r"[^\r\n]+", text), 60)]
    sample = "\n".join(line[:SNIFFED_CHARACTERS] for line in lines[:8])
    for line in lines[8:]:
        sample += f"\n{line}" if len(sample) < SNIFFED_CHARACTERS else ""
    # One column of decimal commas looks like two, but for its header.
    body = [line for line in lines if "," in line]
    if body and "," not in lines[0] and all(re.fullmatch(r"[-+\d. ]+,\d+", n) for n in body):
        return ";"
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t"]) if sample else None
    return (dialect and dialect.delimiter) or ","


def _records(text: str, delimiter: str, name: str) -> Iterator[list[str]]:
    # The reader ends in silence inside an open quote; it then swallows this last line too.
    lines = chain(_lines(text, delimiter, name), ["\n"])
    number, cells = 0, [""]
    try:
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            number += 1
            check_shape(name, number // 3, 0)  # even empty rows must come to an end
            yield cells
    except csv.Error:  # a cell of more than 131,072 characters
        number, cells = number + 1, [""]
    if cells:
        raise InvalidInput(
            f"Row {number} of {name} has a cell that never ends. Close its quote, or shorten it."
        )


def _lines(text: str, delimiter: str, name: str) -> Iterator[str]:
    """A StringIO would hold four bytes for each character."""
    for line in re.finditer(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text):
        if line.end() - line.start() > 2**20:  # count its cells before they are all made
            check_shape(name, 0, line[0].count(delimiter))
        yield line[0]


def _read_parquet(data: bytes, name: str) -> Table:
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        # pandas saves a frame's index under such a name.
        names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
        check_shape(name, file.metadata.num_rows, len(names))
        batches: list[list[pa.Array]] = [[pa.array([], pa.string())] for _ in names]
        unpacked = 0
        for batch in file.iter_batches(2048, columns=names):
            for title, column, cells in zip(names, batches, batch.columns, strict=False):
                if pa.types.is_nested(cells.type):
                    raise _nested(name, title)
                column.append(cells.cast(pa.string()).fill_null(""))
                unpacked += column[-1].nbytes
            check_bytes(name, unpacked, unpacked=True)
    except (pa.ArrowException, OSError) as error:
        raise UnreadableFile(f"{name} is damaged Parquet: {error}. Save it again.") from None
    rows = np.arange(1, file.metadata.num_rows + 1)
    return Table(name, tidy_header(names), tuple(map(pa.concat_arrays, batches)), rows)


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
    columns = []
    try:
        for title in names:
            cells = [row.get(title) for row in rows]
            if any(isinstance(cell, list | dict) for cell in cells):
                raise _nested(name, title)
            columns.append(pa.array(map(typed, cells), pa.string()))
        "".join(names).encode()
    except UnicodeEncodeError:
        raise InvalidInput(f"{name} has half of a Unicode surrogate pair. Remove it.") from None
    return Table(name, tidy_header(names), tuple(columns), np.arange(1, len(rows) + 1))


def _nested(name: str, column: str) -> InvalidInput:
    return InvalidInput(
        f"Column {quote(column)} of {name} holds lists or objects. Give each cell one value."
    )
