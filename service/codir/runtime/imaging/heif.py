"""The items of a HEIF or AVIF file: coded tiles, EXIF and XMP (ISO/IEC 14496-12, 8.11)."""

import os
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from codir.runtime.imaging import containers
from codir.runtime.imaging.containers import Span

_MAX_EXTENTS = 20_000


def tiles(data: bytes) -> list[range]:
    """Return where the HEVC tiles of all its pictures lie. A thumbnail is one too."""
    spans = (span for spans in _items(BytesIO(data)).values() for span in spans)
    return [range(span.start, span.end) for span in spans if span.kind == b"hvc1"]


def metadata(file: BinaryIO, kind: bytes) -> bytes:
    """Return the main picture's block of the kind `Exif` or `xml `, or nothing."""
    tables, items = _tables(file), _items(file)
    main = int.from_bytes(tables[b"pitm"].read(file, 8)[4:]) if b"pitm" in tables else None
    width = 4 if b"iref" in tables and any(tables[b"iref"].read(file, 1)) else 2
    for box in _references(file, tables):
        link = box.read(file, 64)  # An item's number, a count, and the pictures that it describes.
        pictures = [int.from_bytes(link[x : x + width]) for x in range(width + 2, len(link), width)]
        spans = items.get(int.from_bytes(link[:width]))
        if main in pictures and spans and spans[0].kind == kind:
            return b"".join(span.read(file, containers.MAX_BYTES // len(spans)) for span in spans)
    return b""


def descriptions(file: BinaryIO) -> list[Span]:
    """Return the boxes that tie metadata to a picture, having checked the table of items."""
    _items(file)
    return _references(file, _tables(file))


def _references(file: BinaryIO, tables: dict[bytes, Span]) -> list[Span]:
    """Return the `cdsc` boxes in the table of references."""
    table = tables.get(b"iref")
    boxes = containers.boxes(file, table.start + 4, table.end) if table else ()
    return [box for box in boxes if box.kind == b"cdsc"]


def _tables(file: BinaryIO) -> dict[bytes, Span]:
    """Return the boxes inside the `meta` box, by kind."""
    meta = next((box for box in containers.boxes(file) if box.kind == b"meta"), None)
    return {x.kind: x for x in containers.boxes(file, meta.start + 4, meta.end)} if meta else {}


def _items(file: BinaryIO) -> dict[int, list[Span]]:
    """Return each item's extents by its number. Raise ValueError if many claim the same bytes."""
    tables = _tables(file)
    if not {b"iinf", b"iloc"} <= tables.keys():  # A bare sequence has tracks instead.
        return {}
    kinds, iinf = {}, tables[b"iinf"]
    for box in containers.boxes(file, iinf.start + (8 if any(iinf.read(file, 1)) else 6), iinf.end):
        entry = box.read(file, 100)
        number, rest = (entry[4:8], entry[10:]) if entry[:1] == b"\3" else (entry[4:6], entry[8:])
        is_xmp = rest.startswith(b"mime") and b"\0application/rdf+xml" in rest
        kinds[int.from_bytes(number)] = b"xml " if is_xmp else rest[:4]
    # pillow-heif copies a shared colour profile for each picture.
    if b"iprp" in tables and len(kinds) * (tables[b"iprp"].end - tables[b"iprp"].start) > 2**28:
        raise ValueError("its items have too many properties")
    items = defaultdict(list)
    idat = tables[b"idat"].start if b"idat" in tables else 0
    size = file.seek(0, os.SEEK_END)
    claimed = 0
    for count, (item, start, length) in enumerate(_extents(tables[b"iloc"].read(file), idat)):
        end = start + length if length else size
        claimed += max(0, min(end, size) - start)
        if count > _MAX_EXTENTS or claimed > 2 * size:
            raise ValueError("its items overlap")
        items[item].append(Span(kinds.get(item, b""), start, end))
    return items


def _extents(iloc: bytes, idat: int) -> Iterator[tuple[int, int, int]]:
    """Yield the item, start and length of each extent in an `iloc` box."""
    file, version = BytesIO(iloc[6:]), iloc[0]
    offset_size, length_size, base_size, index_size = *divmod(iloc[4], 16), *divmod(iloc[5], 16)
    id_size = 4 if version == 2 else 2

    def take(size: int) -> int:
        return int.from_bytes(file.read(size))

    for _ in range(min(take(id_size), _MAX_EXTENTS)):
        item = take(id_size)
        base = idat if version and take(2) % 16 else 0  # It lies in the `idat` box, or in the file.
        take(2)
        base += take(base_size)
        for _ in range(take(2)):
            take(index_size if version else 0)
            yield item, base + take(offset_size), take(length_size)
