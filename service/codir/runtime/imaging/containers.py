"""The wrappers around picture data: where their parts lie, found without reading those parts."""

import os
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import brotli

JPEG = b"\xff\xd8\xff"
PNG = b"\x89PNG\r\n\x1a\n"
JPEG_XL = (b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n")
FUJI_RAW = b"FUJIFILM"
# Olympus and Panasonic write TIFF under signatures of their own.
RAW_TIFF = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0")
TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", *RAW_TIFF)

JPEG_XMP = b"http://ns.adobe.com/xap/1.0/\0"
PNG_XMP = b"XML:com.adobe.xmp"

MAX_BYTES = 32 * 2**20  # Of one block of metadata, or of a sidecar.
MAX_UNPACKED = 8 * 2**20  # Of a compressed block, which takes a thousandth of that in the file.
# No photo has more, and a file of nothing but empty parts would take minutes.
_MAX_PARTS = 100_000


class Span(NamedTuple):
    """Where the content of a box, chunk or segment starts and ends, as its header claims."""

    kind: bytes
    start: int
    end: int

    def read(self, file: BinaryIO, limit: int = MAX_BYTES) -> bytes:
        """Return the content from `file`, or its first `limit` bytes."""
        return read(file, self.start, max(0, min(self.end - self.start, limit)))


def brand(head: bytes) -> bytes:
    """Return what an ISO media file says it is: HEIC, AVIF, Canon's CR3 or a video."""
    return head[8:12] if head[4:8] == b"ftyp" else b""


def boxes(file: BinaryIO, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """Yield the boxes of an ISO media file or of JPEG XL, or those inside one box."""
    end = file.seek(0, os.SEEK_END) if end is None else end
    for _ in range(_MAX_PARTS):
        if start + 8 > end or len(head := read(file, start, 16)) < 8:
            return
        size, kind = struct.unpack_from(">I4s", head)
        size, header = (int.from_bytes(head[8:]), 16) if size == 1 else (size or end - start, 8)
        yield Span(kind, start + header, start + size)
        start += max(size, header)
    raise ValueError("it has too many boxes")


def png_chunks(file: BinaryIO) -> Iterator[Span]:
    start = len(PNG)
    for _ in range(_MAX_PARTS):
        if len(head := read(file, start, 8)) < 8 or not head[4:].isalpha():
            return
        yield (part := Span(head[4:], start + 8, start + 8 + int.from_bytes(head[:4])))
        start = part.end + 4
    raise ValueError("it has too many chunks")


def riff_chunks(file: BinaryIO) -> Iterator[Span]:
    start, end = 12, 8 + int.from_bytes(read(file, 4, 4), "little")
    for _ in range(_MAX_PARTS):
        if start >= end or len(head := read(file, start, 8)) < 8:
            return
        # A header that was never written stands for all the rest.
        size = int.from_bytes(head[4:], "little") or end - start - 8
        yield Span(head[:4], start + 8, start + 8 + size)
        start += 8 + size + size % 2


def jpeg_segments(file: BinaryIO) -> Iterator[Span]:
    """Yield the segments up to the header of the first scan, which is the last."""
    start = 2
    for _ in range(_MAX_PARTS):
        if len(head := read(file, start, 4)) < 4:
            return
        if head[0] != 0xFF or head[1] in (0, 0xFF):  # Stray bytes, which decoders pass over.
            start += 1
            continue
        yield (part := Span(head[1:2], start + 4, start + 2 + int.from_bytes(head[2:])))
        if part.kind == b"\xda":
            return
        start = part.end
    raise ValueError("it has too many segments")


def png_name(file: BinaryIO, chunk: Span) -> bytes:
    """Return a text chunk's keyword, or any other chunk's kind."""
    is_text = chunk.kind in (b"tEXt", b"zTXt", b"iTXt")
    return chunk.read(file, 80).partition(b"\0")[0] if is_text else chunk.kind


def png_content(file: BinaryIO, chunk: Span, limit: int = MAX_UNPACKED) -> bytes:
    """Return a chunk's content without any keyword, unpacked to at most `limit` bytes."""
    content = chunk.read(file)
    if chunk.kind not in (b"tEXt", b"zTXt", b"iTXt", b"iCCP"):
        return content
    rest = content.partition(b"\0")[2]
    if chunk.kind == b"iTXt":
        packed, rest = bool(rest[0]), rest[2:].split(b"\0", 2)[2]
    else:
        packed = chunk.kind != b"tEXt"
        rest = rest[packed:]
    return zlib.decompressobj().decompress(rest, limit) if packed else rest


def jpeg_xl_content(file: BinaryIO, box: Span) -> bytes:
    """Return a box's content, of a Brotli box about `MAX_UNPACKED` bytes at most."""
    if box.kind != b"brob":
        return box.read(file)
    try:
        return brotli.Decompressor().process(box.read(file)[4:], output_buffer_limit=MAX_UNPACKED)
    except brotli.error as error:
        raise ValueError(error) from None


def fuji_spans(file: BinaryIO) -> tuple[Span, Span]:
    """Return the JPEG and the sensor's data in a RAF file."""
    jpeg, jpeg_size, _, _, sensor, sensor_size = struct.unpack(">6I", read(file, 84, 24))
    return Span(b"jpeg", jpeg, jpeg + jpeg_size), Span(b"data", sensor, sensor + sensor_size)


def read(file: BinaryIO, start: int, size: int) -> bytes:
    """Return `size` bytes from `start` on, or as many as there are."""
    if not 0 <= start < 2**40:  # A broken offset, which a seek would refuse.
        return b""
    file.seek(start)
    return file.read(size)
