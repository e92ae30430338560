"""The directories of a TIFF file or an EXIF block, read one bounded value at a time.

Pillow reads every value of a directory, and makes an object of each number, whatever their count.
"""

import math
import struct
from typing import BinaryIO, NamedTuple, Self

from codir.runtime.imaging import containers

MAX_ENTRIES = 1000
# The layout of one value, by the number of its type. A fraction is two whole numbers.
_LAYOUTS = {1: "B", 2: "c", 3: "H", 4: "I", 5: "II", 6: "b", 7: "B", 8: "h", 9: "i", 10: "ii"}
_LAYOUTS |= {11: "f", 12: "d", 13: "I", 16: "Q", 17: "q", 18: "Q"}


class Entry(NamedTuple):
    """One tag of a directory: its values' layout and extent, and where its type is written."""

    layout: str
    start: int
    size: int
    type_at: int


class Directory:
    """The tags of a file's first directory, or of that at `offset`. A broken one has none."""

    def __init__(self, file: BinaryIO, offset: int | None = None) -> None:
        head = containers.read(file, 0, 16)
        self._file, self._order = file, "<" if head[:2] == b"II" else ">"
        big = b"+" in head[2:4]
        count, pointer, width = ("Q", "Q", 8) if big else ("H", "I", 4)
        self.entries: dict[int, Entry] = {}
        self.listed: list[tuple[int, Entry]] = []  # With any repeats of a tag.
        self.next = self.count = 0
        try:
            start = self._unpack(pointer, width)[0] if offset is None else offset
            (self.count,) = self._unpack(count, start)
            start += struct.calcsize(count)
            for _ in range(min(self.count, MAX_ENTRIES)):
                tag, kind, values, place = self._unpack("HH" + 2 * pointer, start)
                if layout := _LAYOUTS.get(kind):
                    size = values * struct.calcsize(layout)
                    place = place if size > width else start + 4 + width
                    self.listed.append((tag, Entry(layout, place, size, start + 2)))
                    self.entries.setdefault(*self.listed[-1])
                start += 4 + 2 * width
            (self.next,) = self._unpack(pointer, start)
        except struct.error:
            pass  # It is cut short, and the tags before the cut still count.

    def raw(self, tag: int, limit: int = 2**16) -> bytes:
        """Return at most `limit` bytes of a tag's value, whatever its type."""
        entry = self.entries.get(tag)
        return containers.read(self._file, entry.start, min(entry.size, limit)) if entry else b""

    def numbers(self, tag: int, limit: int = 8) -> list[float]:
        """Return at most `limit` of a tag's numbers. A fraction over zero is NaN."""
        if tag not in self.entries or self.entries[tag].layout == "c":
            return []
        layout = struct.Struct(self._order + self.entries[tag].layout)
        data = self.raw(tag, limit * layout.size)
        values = layout.iter_unpack(data[: len(data) - len(data) % layout.size])
        return [x[0] if len(x) == 1 else x[0] / x[1] if x[1] else math.nan for x in values]

    def number(self, tag: int, default: int = 0) -> int:
        """Return a tag's first value, if that is a whole number."""
        return next((x for x in self.numbers(tag, 1) if isinstance(x, int)), default)

    def children(self, tag: int) -> list[Self]:
        """Return the first few directories that a tag points to."""
        return [type(self)(self._file, x) for x in self.numbers(tag) if isinstance(x, int)]

    def _unpack(self, layout: str, start: int) -> tuple[int, ...]:
        layout = self._order + layout
        return struct.unpack(layout, containers.read(self._file, start, struct.calcsize(layout)))


def pages(file: BinaryIO, limit: int) -> list[Directory]:
    """Return the first `limit` directories in a file's main chain."""
    found = [Directory(file)]
    while found[-1].next and len(found) < limit:
        found.append(Directory(file, found[-1].next))
    return found
