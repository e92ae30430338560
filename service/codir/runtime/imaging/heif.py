"""Where a HEIF file's coded tiles lie, by its tables of items (ISO/IEC 14496-12, 8.11)."""

from collections.abc import Iterator
from io import BytesIO

from codir.runtime.imaging import containers


def tiles(data: bytes) -> list[range]:
    """Those in HEVC, of all its pictures. A thumbnail is one too."""
    file = BytesIO(data)
    parts = {
        part.kind: part.read(file)
        for meta in containers.boxes(file)
        if meta.kind == b"meta"
        for part in containers.boxes(file, meta.start + 4, meta.end)
    }
    if not {b"iinf", b"iloc"} <= parts.keys():  # A bare sequence has tracks instead.
        return []
    coded = _coded_items(parts[b"iinf"])
    return [span for item, span in _locations(parts[b"iloc"]) if item in coded]


def _coded_items(iinf: bytes) -> set[int]:
    file = BytesIO(iinf)
    entries = (box.read(file, 12) for box in containers.boxes(file, 8 if iinf[0] else 6))
    return {int.from_bytes(entry[4:6]) for entry in entries if entry[8:] == b"hvc1"}


def _locations(iloc: bytes) -> Iterator[tuple[int, range]]:
    """Each item's number, with where its data lies. libheif has checked the table by now."""
    file, version = BytesIO(iloc[6:]), iloc[0]
    offset_size, length_size, base_size, index_size = *divmod(iloc[4], 16), *divmod(iloc[5], 16)
    id_size = 4 if version == 2 else 2

    def take(size: int) -> int:
        return int.from_bytes(file.read(size))

    for _ in range(min(take(id_size), len(iloc))):
        item = take(id_size)
        in_file = not version or take(2) % 16 == 0  # Or else in a box of its own.
        take(2)
        base = take(base_size)
        for _ in range(take(2)):
            take(index_size if version else 0)
            start = base + take(offset_size)
            if (length := take(length_size)) and in_file:
                yield item, range(start, start + length)
