"""One worksheet of an XLSX file."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from codir.errors import InvalidInput, UnreadableFile
from codir.tabular.formats.grid import HEADER_WITHIN, from_grid
from codir.tabular.formats.table import Table, key, listing, quote
from codir.tabular.limits import check_bytes, check_shape

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_ERROR_CELL = re.compile(rb' r="([A-Z]+\d+)"[^>]* t="e"')
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, LookupError)


def read_workbook(data: bytes, name: str, sheet: str | None, expected: Collection[str]) -> Table:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_bytes(name, sum(entry.file_size for entry in archive.infolist()), unpacked=True)
        paths = _sheet_paths(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, warnings = _choose(book, name, sheet)
        if warnings:
            name = f"{name} (first of several sheets)"
        if errors := _survey(archive, paths[sheet], name):
            warnings.append(
                f"{name} shows an error, such as #DIV/0!, in cell {listing(errors)}. "
                "It counts as missing."
            )
        cells = book.get_sheet_by_name(sheet)
        # calamine gives the empty rows above the first cell too, so rows keep their numbers.
        rows = (list(map(_shown, row)) for row in cells.iter_rows()) if cells.start else ()
        table = from_grid(name, rows, expected)
    except _DAMAGE:
        raise UnreadableFile(f"{name} is damaged, or not XLSX. Save it as XLSX or CSV.") from None
    return replace(table, sheet=sheet, warnings=(*warnings, *table.warnings))


def typed(value: object) -> str:
    """A cell of a workbook or of JSON, as it would stand in a CSV file."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return "" if value is None else str(value)


def _shown(cell: object) -> str:
    return str(cell).upper() if isinstance(cell, bool) else typed(cell)


def _choose(book: CalamineWorkbook, name: str, asked: str | None) -> tuple[str, list[str]]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if asked is None:
        shown = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names
        notice = (
            f"{name} has several sheets ({listing(map(quote, shown))}). The first, "
            f"{quote(shown[0])}, was read: choose another with `sheet`."
        )
        return shown[0], [notice] if len(shown) > 1 else []
    alike = [asked] if asked in names else [n for n in names if key(n) == key(asked)]
    if not alike:
        raise InvalidInput(
            f"{name} has no sheet {quote(asked)}. Its sheets are {listing(map(quote, names), 20)}."
        )
    return alike[0], []


def _sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    return {
        sheet.attrib["name"]: "xl/" + targets[link].removeprefix("/").removeprefix("xl/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }


def _survey(archive: zipfile.ZipFile, path: str, name: str) -> list[str]:
    """Check the sheet's extent, and list its error cells, which calamine reads as empty.

    calamine allocates the whole rectangle, so one stray cell far away would exhaust memory.
    """
    errors: list[bytes] = []
    rest = b""
    rows = columns = 0
    with archive.open(path) as stream:
        while chunk := stream.read(2**20):
            xml, _, rest = (rest[-1000:] + chunk).rpartition(b">")
            if found := _FILLED_CELL.findall(xml + b">"):
                letters, numbers = map(set, zip(*found, strict=True))
                columns = max(columns, *map(_column_number, letters))
                rows = max(rows, *map(int, numbers))
                check_shape(f"The used range of {name}", rows - HEADER_WITHIN, columns)
            errors += _ERROR_CELL.findall(xml) if b't="e"' in xml else []
    return [cell.decode() for cell in errors]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:4])))
