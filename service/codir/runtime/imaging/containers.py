"""The wrappers around picture data: where their parts lie, found without reading those parts."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from PIL import Image

JPEG = b"\xff\xd8\xff"
PNG = b"\x89PNG\r\n\x1a\n"
JPEG_XL = (b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n")
FUJI_RAW = b"FUJIFILM"
# Olympus and Panasonic write TIFF under signatures of their own.
RAW_TIFF = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0")
TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", *RAW_TIFF)

# No photo has more, and a file of nothing but empty parts would take minutes.
_MAX_PARTS = 100_000


class Part(NamedTuple):
    """Where a part's content starts and ends, as its header claims."""

    kind: bytes
    start: int
    end: int

    def read(self, file: BinaryIO, limit: int = 2**26) -> bytes:
        file.seek(self.start)
        return file.read(max(0, min(self.end - self.start, limit)))


def brand(head: bytes) -> bytes:
    """What an ISO media file says it is: HEIC, AVIF, Canon's CR3 or a video."""
    return head[8:12] if head[4:8] == b"ftyp" else b""


def boxes(file: BinaryIO, start: int = 0, end: int | None = None) -> Iterator[Part]:
    """The boxes of an ISO media file or of JPEG XL, or those inside one box."""
    end = file.seek(0, os.SEEK_END) if end is None else end
    for _ in range(_MAX_PARTS):
        if start + 8 > end or len(head := _read(file, start, 16)) < 8:
            return
        size, kind = struct.unpack_from(">I4s", head)
        size, header = (int.from_bytes(head[8:]), 16) if size == 1 else (size or end - start, 8)
        yield Part(kind, start + header, start + size)
        start += max(size, header)


def png_chunks(file: BinaryIO) -> Iterator[Part]:
    start = len(PNG)
    for _ in range(_MAX_PARTS):
        if len(head := _read(file, start, 8)) < 8 or not head[4:].isalpha():
            return
        yield (part := Part(head[4:], start + 8, start + 8 + int.from_bytes(head[:4])))
        start = part.end + 4


def riff_chunks(file: BinaryIO) -> Iterator[Part]:
    start, end = 12, 8 + int.from_bytes(_read(file, 4, 4), "little")
    for _ in range(_MAX_PARTS):
        if start >= end or len(head := _read(file, start, 8)) < 8:
            return
        # A header that was never written stands for all the rest.
        size = int.from_bytes(head[4:], "little") or end - start - 8
        yield Part(head[:4], start + 8, start + 8 + size)
        start += 8 + size + size % 2


def jpeg_segments(file: BinaryIO) -> Iterator[Part]:
    """The segments up to the header of the first scan, which is the last."""
    start = 2
    for _ in range(_MAX_PARTS):
        if len(head := _read(file, start, 4)) < 4:
            return
        if head[0] != 0xFF or head[1] in (0, 0xFF):  # Stray bytes, which decoders pass over.
            start += 1
            continue
        yield (part := Part(head[1:2], start + 4, start + 2 + int.from_bytes(head[2:])))
        if part.kind == b"\xda":
            return
        start = part.end


def tiff_tags(file: BinaryIO, offset: int | None = None) -> Image.Exif:
    """A TIFF file's first directory, or that at `offset`. Values are read when asked for."""
    head = _read(file, 0, 16)
    tags = Image.Exif()
    tags.endian, tags.bigtiff = "<" if head[:2] == b"II" else ">", b"+" in head[2:4]
    (first,) = struct.unpack_from(tags.endian + ("8xQ" if tags.bigtiff else "4xI"), head)
    tags.load_from_fp(file, first if offset is None else offset)
    return tags


def fuji_parts(file: BinaryIO) -> tuple[Part, Part]:
    """The JPEG and the sensor's data in a RAF file."""
    jpeg, jpeg_size, _, _, sensor, sensor_size = struct.unpack(">6I", _read(file, 84, 24))
    return Part(b"jpeg", jpeg, jpeg + jpeg_size), Part(b"data", sensor, sensor + sensor_size)


def _read(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)
