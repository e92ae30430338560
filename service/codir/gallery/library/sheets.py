"""A user's CSV or JSON Lines file as rows of metadata. The tables' reader does the hard part."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from codir.errors import InvalidInput, UnreadableFile
from codir.escaping import inert
from codir.gallery.library.spreadsheet import FIRST, OWN_COLUMNS, PREFIX
from codir.runtime.imaging.metadata import values
from codir.store.metadata import Value, as_moment, checked
from codir.tabular.formats.reading import read_table

_PATH_COLUMNS = ("path", "file", "filename", "file_name", "sourcefile", "name")
# Those of an export, which say what an image is and cannot be set.
_FIXED = {*OWN_COLUMNS, *_PATH_COLUMNS, "sources", "preview_url", "marks", "metadata"}
_TEXTS = ("camera", "title", "caption", "folder")
# Leading zeros and long runs of digits are codes, and stay text.
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})([.,]\d+)?([eE][+-]?\d\d?)?")


@dataclass(frozen=True)
class Row:
    number: int
    id: str | None
    path: str | None
    metadata: dict[str, Value | None]
    # What a spreadsheet showed under each key, since its text may stand for a value of any type.
    cells: dict[str, str]


def read(data: bytes, name: str) -> tuple[list[Row], list[str]]:
    """The rows and some warnings. One wrong row is an error, before anything is changed."""
    if re.match(rb'[\xef\xbb\xbf\xff\xfe\0\s]*(\[[\0\s]*)?\{[\0\s]*"', data):
        return [_row(name, number, item, {}) for number, item in _objects(data, name)], []
    table = read_table(data, name, expected=("id", *_PATH_COLUMNS))
    keys = [_key(header) for header in table.header]
    if twice := next((key for key in keys if key and keys.count(key) > 1), None):
        raise InvalidInput(f"{name} has two columns that mean {twice!r}. Rename or remove one.")
    if not {"id", *_PATH_COLUMNS}.intersection(keys):
        raise InvalidInput(
            f"{name} needs a column `id` or `path`, to say which image a row is about. "
            f"Its columns are {', '.join(table.header):.300}."
        )
    columns = {
        key: [_as_typed(cell) for cell in cells.to_pylist()]
        for key, cells in zip(keys, table.cells, strict=True)
        if key
    }
    readers = {key: _reader(key, cells, table.decimal_mark) for key, cells in columns.items()}
    rows = []
    for place, number in enumerate(table.row_numbers.tolist()):
        cells = {key: column[place] for key, column in columns.items() if column[place]}
        try:
            item = {key: readers[key](cell) for key, cell in cells.items()}
        except ValueError as error:
            raise InvalidInput(f"Row {number} of {name}: {error}") from None
        rows.append(_row(name, number, item, cells))
    return rows, [*table.warnings]


def _objects(data: bytes, name: str) -> list[tuple[int, Any]]:
    number = 0
    try:
        text = data.decode(json.detect_encoding(data)).strip()
        if text.startswith("["):
            return list(enumerate(json.loads(text), 1))
        found = []
        for number, line in enumerate(re.split("\r\n|\r|\n", text), 1):
            found += [(number, json.loads(line))] if line.strip() else []
    except (ValueError, RecursionError) as error:
        raise UnreadableFile(
            f"{f'Line {number} of ' if number else ''}{name} is not JSON: "
            f"{getattr(error, 'msg', error)}. Save it as UTF-8, with one object on each line."
        ) from None
    return found


def _row(name: str, number: int, item: Any, cells: dict[str, str]) -> Row:
    if not isinstance(item, dict):
        raise InvalidInput(f'Row {number} of {name} must be an object, such as {{"id": "a"}}.')
    path = next(filter(None, map(item.get, _PATH_COLUMNS)), None)
    own = {key.removeprefix(PREFIX): value for key, value in item.items() if key not in _FIXED}
    try:
        metadata = checked(item.get("metadata") or {}) | checked(own)
    except InvalidInput as error:
        raise type(error)(f"Row {number} of {name}: {error}") from None
    id = None if item.get("id") in (None, "") else str(item["id"])
    shown = {key.removeprefix(PREFIX): cell for key, cell in cells.items()}
    return Row(number, id, path and str(path), metadata, shown)


def _key(header: str) -> str:
    """`Shelf no.` is `Shelf_no`. The names that mean something here may have any case."""
    if header.startswith(PREFIX):
        return header
    key = re.sub(r"[^\w-]+", "_", header).strip("_")
    return key.lower() if key.lower() in (*_FIXED, *FIRST, "folder") else key


def _as_typed(cell: str) -> str:
    """Without the apostrophe that kept it text in a spreadsheet."""
    return (cell[1:] if cell.startswith("'") and inert(cell[1:]) == cell else cell).strip()


def _reader(key: str, cells: list[str], decimal_mark: str | None) -> Callable[[str], Any]:
    """A column is numbers, or true and false, only if all of its cells are."""
    filled = {cell for cell in cells if cell}
    if key in _FIXED or key in _TEXTS:
        return str
    if key == "keywords":
        return lambda cell: [word.strip() for word in re.split("[;,\n]", cell) if word.strip()]
    if key == "taken_at":
        return _date
    if {cell.lower() for cell in filled} <= {"true", "false"}:
        return lambda cell: cell.lower() == "true"
    # Between commas, 1,234 may as well be thousands.
    unsure = decimal_mark == "." and any(re.search(r",\d{3}$", cell) for cell in filled)
    if not unsure and all(map(_NUMBER.fullmatch, filled)):
        return lambda cell: json.loads(cell.replace(",", ".").removeprefix("+"))
    return str


def _date(cell: str) -> str:
    if as_moment(cell) is not None:
        return cell.replace(" ", "T", 1)
    if (moment := values.moment(cell)) is None:
        raise ValueError(f"cannot tell which date {cell!r:.60} is. Write it as 2021-06-15.")
    return moment
