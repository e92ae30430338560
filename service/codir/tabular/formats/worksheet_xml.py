"""A workbook's own XML: what calamine does not tell, and cells added to a sheet in place.

openpyxl would save a workbook without its charts, and its formulas without their results.
"""

import io
import re
import zipfile
from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.parsers import expat
from xml.sax.saxutils import escape

import numpy as np

from codir.tabular import limits
from codir.tabular.formats.table import Table
from codir.tabular.limits import HEADER_WITHIN, check_bytes, check_shape

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_ERROR_CELL = re.compile(rb' r="([A-Z]+\d+)"[^>]* t="e"')
_ROW = re.compile(rb"<(\w+:|)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_EMPTY_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)\d+"[^>]*(?:/>|></(?:\w+:)?c>)')
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SHORTEST_CELL = len('<c t="s"><v>0</v></c>')


@dataclass(frozen=True)
class Survey:
    columns: int  # up to the last that has a filled cell
    errors: list[str]  # cells such as #DIV/0!, which calamine reads as empty


def sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    return {
        sheet.attrib["name"]: "xl/" + targets[link].removeprefix("/").removeprefix("xl/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id")
    }


def survey(archive: zipfile.ZipFile, path: str, name: str) -> Survey:
    """Check what the sheet will take in memory.

    calamine allocates the whole rectangle, so one stray cell far away would exhaust it.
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
    _check_shared_strings(archive, path, name)
    return Survey(columns, [cell.decode() for cell in errors])


def _check_shared_strings(archive: zipfile.ZipFile, path: str, name: str) -> None:
    """A workbook stores each text once, and calamine copies it into every cell that uses it."""
    sizes = array("q")
    size = archive.getinfo(path).file_size

    def measure(text: str) -> None:
        if sizes:
            sizes[-1] += len(text.encode())

    for entry in archive.namelist():
        if entry.lower().endswith("sharedstrings.xml"):
            _parse(archive, entry, lambda tag, _: sizes.extend([0] * (tag == "si")), measure)
    if size + size // _SHORTEST_CELL * max(sizes, default=0) <= limits.MAX_UNPACKED_BYTES:
        return
    shared = False

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal shared
        shared = attributes.get("t") == "s" if tag == "c" else shared

    def count(text: str) -> None:
        nonlocal size
        if shared and text.strip().isdecimal() and int(text[:20]) < len(sizes):
            size += sizes[int(text[:20])]
            check_bytes(name, size, unpacked=True)

    _parse(archive, path, enter, count)


def _parse(
    archive: zipfile.ZipFile,
    path: str,
    on_tag: Callable[[str, dict[str, str]], None],
    on_text: Callable[[str], None],
) -> None:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, attributes: on_tag(tag.rpartition(":")[2], attributes)
    parser.CharacterDataHandler = on_text
    with archive.open(path) as stream:
        while chunk := stream.read(2**20):
            parser.Parse(chunk)


def extend_workbook(table: Table, added: Mapping[str, np.ndarray]) -> bytes:
    """The workbook as it was sent, with `added` to the right of all that the sheet holds."""
    form, file = table.form, io.BytesIO()
    places = {number: place for place, number in enumerate(table.row_numbers.tolist())}
    letters = [_column_letters(form.columns + 1 + place) for place in range(len(added))]
    number = 0

    def extend(row: re.Match[bytes]) -> bytes:
        nonlocal number
        prefix, attributes, cells = row[1], row[2], row[3] or b""
        given = re.search(rb"""\br=["'](\d+)""", attributes)
        number = int(given[1]) if given else number + 1
        if number != form.header_row and number not in places:
            return row[0]
        values = [v[places[number]] for v in added.values()] if number in places else list(added)
        # Cells must be in order, so empty ones that only carry a style make way.
        cells = _EMPTY_CELL.sub(lambda c: c[0] * (_column_number(c[1]) <= form.columns), cells)
        for letter, value in zip(letters, values, strict=True):
            cells += _cell(prefix.decode(), f"{letter}{number}", value).encode()
        attributes = re.sub(rb' spans="[^"]*"', b"", attributes)
        return b"<%brow%b>%b</%brow>" % (prefix, attributes, cells, prefix)

    with (
        zipfile.ZipFile(io.BytesIO(form.data)) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        sheet = sheet_paths(old)[form.sheet or ""]
        for path in old.namelist():
            content = old.read(path)
            if path == sheet:
                extent = rb'(dimension ref="[A-Z]+\d+:)[A-Z]+'
                content = re.sub(extent, rb"\g<1>" + letters[-1].encode(), content, count=1)
                content = _ROW.sub(extend, content)
            new.writestr(path, content)
    return file.getvalue()


def _cell(p: str, address: str, value: str | float) -> str:
    """`p` is the sheet's XML prefix. An inline string is never run as a formula."""
    if not isinstance(value, str):
        return f'<{p}c r="{address}"><{p}v>{float(value)!r}</{p}v></{p}c>'
    text = escape(_NOT_XML.sub("\ufffd", value[:32_767]))
    return f'<{p}c r="{address}" t="inlineStr"><{p}is><{p}t>{text}</{p}t></{p}is></{p}c>'


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:4])))


def _column_letters(number: int) -> str:
    left, last = divmod(number - 1, 26)
    return (_column_letters(left) if left else "") + chr(65 + last)
