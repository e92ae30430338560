"""A table with further columns: as plain CSV, or in the form of the file that it came from."""

import csv
import io
from collections.abc import Iterable, Mapping

import numpy as np

from codir.escaping import inert
from codir.table_io.files import File
from codir.table_io.json_rows import extend_json
from codir.table_io.parquet import extend_parquet
from codir.table_io.table import Dialect, Table
from codir.table_io.workbook_writing import extend_workbook

BATCH = 5000  # rows held as Python objects at a time
_MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "json": "application/json",
    "jsonl": "application/jsonl",
}
# Python's codecs as HTTP knows them.
_CHARSETS = {"utf-8-sig": "utf-8", "cp932": "shift_jis", "cp949": "euc-kr", "euc_kr": "euc-kr"}

Added = Mapping[str, np.ndarray]  # by name: floats, or strings as objects


def plain_csv(table: Table, added: Added) -> str:
    """Return the table and the `added` columns as CSV, with commas and decimal points."""
    return _delimited(table, _renamed(table, added), Dialect("csv"), ".")


def same_format(table: Table, added: Added, decimal_mark: str) -> File:
    """Return the table and the `added` columns in the format and dialect of the table's file."""
    dialect, added = table.dialect, _renamed(table, added)
    if dialect.kind != "csv":
        extend = {"xlsx": extend_workbook, "parquet": extend_parquet}.get(dialect.kind, extend_json)
        return File(extend(table, added), _MEDIA_TYPES[dialect.kind], dialect.kind)
    text, encoding = _delimited(table, added, dialect, decimal_mark), dialect.encoding
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError:  # a label that the file's encoding lacks. Excel needs the BOM.
        data = text.encode(encoding := "utf-8-sig")
    suffix = "tsv" if dialect.delimiter == "\t" else "csv"
    charset = "utf-8" if encoding == "ascii" else _CHARSETS.get(encoding, encoding)
    return File(data, f"{_MEDIA_TYPES[suffix]}; charset={charset}", suffix)


def _renamed(table: Table, added: Added) -> Added:
    """Return `added` with `_new` after each name that is taken."""
    found: dict[str, np.ndarray] = {}
    for name, values in added.items():
        while name in table.header or name in found:
            name += "_new"
        found[name] = values
    return found


def _delimited(table: Table, added: Added, dialect: Dialect, decimal_mark: str) -> str:
    def written(values: np.ndarray) -> Iterable[object]:
        if values.dtype == object:
            return map(inert, values)
        if decimal_mark == ".":
            return values.tolist()
        return (np.format_float_positional(v, trim="0").replace(".", ",") for v in values)

    text = io.StringIO(newline="")
    if dialect.declared:
        text.write(f"sep={dialect.delimiter}{dialect.line_end}")
    writer = csv.writer(text, delimiter=dialect.delimiter, lineterminator=dialect.line_end)
    writer.writerow(map(inert, [*table.header, *added]))
    for start in range(0, len(table), BATCH):
        rows = slice(start, start + BATCH)
        sent = [map(inert, cells[rows].to_pylist()) for cells in table.cells]
        writer.writerows(zip(*sent, *(written(v[rows]) for v in added.values()), strict=True))
    return text.getvalue()
