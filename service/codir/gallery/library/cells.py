"""A column of a spreadsheet's text as metadata values, with None where a cell gives none."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from codir.gallery.library.spreadsheet import cell
from codir.runtime.imaging.metadata import values
from codir.store.metadata import Scalar, as_moment, as_number
from codir.table_io.datetimes import DatetimeStyle, read_datetimes
from codir.table_io.numerals import read_numbers
from codir.table_io.table import MISSING

# A postcode, a phone number or a long id would lose something as a number.
_CODE = re.compile(r"^0\d|^\+\d+[ -]|^\d{16}")
_MISSING = frozenset(MISSING.to_pylist())


class ParsedColumn(NamedTuple):
    values: Sequence[Any]
    # The places of cells that can be read in two ways, and of those that keep the column text.
    ambiguous: Sequence[int] = ()
    odd: Sequence[int] = ()


def texts(cells: list[str]) -> ParsedColumn:
    return ParsedColumn([cell or None for cell in cells])


def items(text: str, held: list[Scalar], separators: str) -> list[Scalar]:
    """Split a list's cell. An item that the image has `held` stays whole, and keeps its type."""
    known, marks = {cell(item).strip(): item for item in held}, re.escape(separators)
    whole = sorted(filter(re.compile(f"[{marks}]").search, known), key=len, reverse=True)
    pattern = "|".join([*(rf"\s*{re.escape(x)}\s*(?![^{marks}])" for x in whole), f"[^{marks}]+"])
    has_numbers = bool(held) and not any(isinstance(item, str | bool) for item in held)

    def typed(piece: str) -> Scalar:
        number = as_number(piece) if has_numbers else None
        return piece if number is None else int(number) if number.is_integer() else number

    pieces = filter(None, map(str.strip, re.findall(pattern, text)))
    return list(dict.fromkeys(known[x] if x in known else typed(x) for x in pieces))


def dates(cells: list[str]) -> ParsedColumn:
    """Return dates in ISO 8601. What is no date stays text."""
    given = pa.array([cell or None for cell in cells], pa.string())
    # A photo's time is that of the camera's clock, whatever its zone, and is not in the future.
    read = read_datetimes(given, None, DatetimeStyle(), last_year=datetime.now().year + 1)
    found = [_iso(cell, days) for cell, days in zip(cells, read.values.tolist(), strict=True)]
    odd = [place for place, cell in enumerate(cells) if cell and not found[place]]
    kept = [date or cell or None for date, cell in zip(found, cells, strict=True)]
    return ParsedColumn(kept, np.flatnonzero(read.ambiguous).tolist(), odd)


def numbers_or_text(cells: list[str], decimal_mark: str | None) -> ParsedColumn:
    """Return numbers, or true and false, if all the cells are. Otherwise return text."""
    given = [None if cell in _MISSING else cell for cell in cells]
    filled = [cell for cell in given if cell]
    if not filled or any(map(_CODE.match, filled)):
        return texts(cells)
    if {cell.lower() for cell in filled} <= {"true", "false"}:
        return ParsedColumn([cell and cell.lower() == "true" for cell in given])
    read = read_numbers(pa.array(given, pa.string()), decimal_mark)
    odd = np.flatnonzero(read.unreadable).tolist()
    if odd or np.isnan(read.values).all():
        return texts(cells)._replace(odd=odd if 2 * len(odd) < len(filled) else ())
    numbers = [
        None if np.isnan(x) else int(x) if x.is_integer() else x for x in read.values.tolist()
    ]
    return ParsedColumn(numbers, np.flatnonzero(read.guessed).tolist())


def _iso(cell: str, days: float) -> str | None:
    if as_moment(cell) is not None:
        return cell.replace(" ", "T", 1)
    if np.isnan(days):
        moment = values.moment(cell)  # EXIF's own form, as exiftool prints it.
    else:
        moment = (datetime(1970, 1, 1) + timedelta(seconds=round(days * 86_400))).isoformat()
    return moment and moment.removesuffix("T00:00:00")
