"""Bytes to a table. The format is told by the content, never by the file's name."""

import re
from collections.abc import Collection
from dataclasses import replace

from codir.errors import UnreadableFile
from codir.table_io.delimited import read_delimited
from codir.table_io.json_rows import read_json
from codir.table_io.limits import check_bytes
from codir.table_io.parquet import read_parquet
from codir.table_io.table import Table
from codir.table_io.text import SAVE_AS, decode
from codir.table_io.workbook import read_workbook

_MARKUP = re.compile(r"\s*<(!doctype|!--|\?xml|(html|head|body|meta|table|div)[\s>])", re.I)
_FENCED = re.compile(r"(\s*)```\w* *([\r\n].*)```\s*", re.DOTALL)  # as copied from Markdown


def read_table(
    data: bytes,
    name: str,
    sheet: str | None = None,
    expected: Collection[str] = (),
    encoding: str | None = None,
    unwanted: str | None = None,
) -> Table:
    """Read a file of any supported format, called `name` in messages.

    `sheet` names a worksheet, `expected` are column names that the caller will look for, and
    `encoding` is for text that is not Unicode. Of equally likely sheets, one with no values in
    the column `unwanted` is preferred.
    """
    check_bytes(name, len(data))
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, name, sheet, expected, unwanted)
    if data.startswith(b"PAR1"):
        return read_parquet(data, name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableFile(f"{name} is an old .xls workbook, or has a password. {SAVE_AS}")
    decoded = decode(data, name, encoding)
    fenced = _FENCED.fullmatch(decoded.text)
    text = fenced[1] + fenced[2] if fenced else decoded.text
    if _MARKUP.match(text):
        raise UnreadableFile(
            f"{name} is an HTML or XML page, not a table. If it was downloaded, the site may have "
            f"sent a login or preview page in its place. {SAVE_AS}"
        )
    if re.match(r'\s*(\[\s*[{\]]|\{\s*")', text):
        table = read_json(text, name)
    else:
        table = read_delimited(text, name, expected)
    dialect = replace(table.dialect, encoding=decoded.encoding)
    return replace(table, dialect=dialect, warnings=decoded.warnings + table.warnings)
