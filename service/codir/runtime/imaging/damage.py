"""Telling a file that lacks picture data from one whose wrapper is merely sloppy.

A copy in progress often has its full size already, with zeros for the rest, and most decoders make
a picture of those. So the zeros at a file's end are held against what its headers say lies there.
Nothing is decoded for this, except a JPEG without an end marker.
"""

import random
import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.JpegImagePlugin import JpegImageFile

from codir.runtime.imaging import containers, heif

_SLACK = 32  # Zeros that any format may end on.
# A lossy coder spends a few zero bytes on each flat stretch: one for 14,000 pixels, in WebP.
_PIXELS_PER_ZERO = 4000
# Cameras pad a RAW file to a block's end, but no sensor gives zeros for this share of a file.
_RAW_PADDING = 0.02
_END = b"\xff\xd9"
_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]([\x01-\x04])")
# Enough for several blocks after each of the eight restart markers, one of which may be due.
_NOISE = random.Random(0).randbytes(4096).replace(b"\xff", b"")
_JUNK = b"".join(_NOISE + bytes([0xFF, 0xD0 + restart % 8]) for restart in range(9))


class Incomplete(EOFError):
    def __init__(self) -> None:
        super().__init__("part of the picture data is missing")


def check(image: Image.Image, data: bytes) -> None:
    """Raise Incomplete for an opened file that its decoder would finish with made-up pixels."""
    written = len(data.rstrip(b"\0"))
    if image.format in ("HEIF", "AVIF"):
        # The box of picture data may end with the EXIF block, and that with padding.
        lacking = _boxes_lack(data, written + len(image.info.get("exif") or b""))
        lacking = lacking or any(_tile_lacks(data, tile) for tile in heif.tiles(data))
    elif len(data) - written < _SLACK:
        return
    elif image.format == "PNG":
        lacking = b"IEND" not in data
    elif image.format == "GIF":
        lacking = not data.endswith(b"\0;", 0, written)
    elif image.format == "WEBP":
        chunks = containers.riff_chunks(BytesIO(data))
        end = max(chunk.end for chunk in chunks if chunk.kind not in (b"EXIF", b"XMP "))
        lacking = end - written > _flat_zeros(image.size)
    elif image.format == "TIFF":
        lacking = _tiff_lacks(data, written)
    elif image.format == "BMP":
        lacking = _bmp_lacks(image, data, written)
    else:
        return
    if lacking:
        raise Incomplete


def check_jpeg_xl(data: bytes, size: tuple[int, int]) -> None:
    boxes = containers.boxes(BytesIO(data)) if data.startswith(b"\0") else ()
    ends = [box.end for box in boxes if box.kind in (b"jxlc", b"jxlp")]
    if max(ends, default=len(data)) - len(data.rstrip(b"\0")) > _flat_zeros(size):
        raise Incomplete


def check_raw(data: bytes) -> None:
    """Its embedded picture comes first, and is whole long before the file is."""
    file = BytesIO(data)
    if data.startswith(containers.TIFF):
        end = max((end for tags in _directories(file) for _, end in _strips(tags)), default=0)
    elif data.startswith(containers.FUJI_RAW):
        end = max(part.end for part in containers.fuji_parts(file))
    else:
        end = max(box.end for box in containers.boxes(file)) if containers.brand(data) else 0
    # A few cameras overstate their last strip.
    end = max(end, len(data))
    if end - len(data.rstrip(b"\0")) > _SLACK + _RAW_PADDING * end:
        raise Incomplete


def has_end_marker(jpeg: bytes) -> bool:
    if jpeg.endswith(_END):
        return True
    # Not that of the thumbnail in its header. A video or a second picture may follow it.
    header = max((part.end for part in containers.jpeg_segments(BytesIO(jpeg))), default=0)
    return jpeg.find(_END, header) >= 0


def with_end_marker(jpeg: bytes) -> bytes:
    """A JPEG that lacked only its end marker, with one.

    At the marker, libjpeg fills what is missing with grey, and Pillow hides its warning. But the
    pixels are all there just if junk before the marker changes none of them.
    """
    jpeg = jpeg[: len(jpeg.rstrip(b"\0")) + _SLACK // 4]
    plain, padded = (JpegImageFile(BytesIO(jpeg + tail + _END)) for tail in (b"", _JUNK))
    progressive = plain.info.get("progressive")
    if progressive and _final_coefficients(jpeg) < 64 * plain.layers:
        raise Incomplete
    scale = 2 if progressive else 8  # Its last scans hold only fine detail.
    for image in plain, padded:
        image.draft(None, (max(1, image.width // scale), max(1, image.height // scale)))
    if plain.tobytes() != padded.tobytes():
        raise Incomplete
    return jpeg + _END


def without_extras(data: bytes) -> bytes:
    """A PNG or JPEG without the metadata that Pillow may find too large or too broken."""
    file = BytesIO(data)
    if data.startswith(containers.PNG):
        spans = [
            (start - 8, end + 4)
            for kind, start, end in containers.png_chunks(file)
            if kind in (b"tEXt", b"zTXt", b"iTXt")
            or (kind[:1].islower() and not _has_its_checksum(data, start, end))
        ]
    elif data.startswith(containers.JPEG):
        # What stays, of the application segments, is the orientation and the kind of colour.
        spans = [
            (start - 4, end)
            for kind, start, end in containers.jpeg_segments(file)
            if b"\xe0" <= kind <= b"\xef" and not data.startswith((b"Exif", b"Adobe"), start)
        ]
    else:
        return data
    edges = [0, *(edge for span in spans for edge in span), len(data)]
    return b"".join(data[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _has_its_checksum(png: bytes, start: int, end: int) -> bool:
    return zlib.crc32(png[start - 4 : end]).to_bytes(4) == png[end : end + 4]


def _final_coefficients(jpeg: bytes) -> int:
    """How many of a progressive JPEG's coefficients have a scan that gives their last bit."""
    *_, first = containers.jpeg_segments(BytesIO(jpeg))
    count = 0
    for scan in _SCAN.finditer(jpeg, first.start - 4):
        components = scan[1][0]
        low, high, bits = jpeg[scan.end() + 2 * components :][:3]
        count += 0 if bits & 15 else components * (high - low + 1)
    return count


def _flat_zeros(size: tuple[int, int]) -> int:
    return _SLACK + size[0] * size[1] // _PIXELS_PER_ZERO


def _boxes_lack(data: bytes, written: int) -> bool:
    ends = [box.end for box in containers.boxes(BytesIO(data)) if box.kind == b"mdat"]
    return not ends or ends[0] > min(len(data), written + _SLACK)


def _tile_lacks(data: bytes, tile: range) -> bool:
    """libheif passes over a lost tile, and of a file with a thumbnail we decode none.

    HEVC escapes its zeros, so a run of them is a hole, unless it only pads the tile's end.
    """
    coded = data[tile.start : tile.stop].rstrip(b"\0")
    return tile.stop > len(data) or not any(coded[:4]) or bytes(_SLACK) in coded


def _tiff_lacks(data: bytes, written: int) -> bool:
    tags = containers.tiff_tags(BytesIO(data))
    strips = _strips(tags)
    if max((end for _, end in strips), default=0) - written <= _SLACK:
        return False
    if tags.get(Base.Compression, 1) != 1:
        return True
    bits = _each(tags.get(Base.BitsPerSample, 1))[0]
    samples = 1 if tags.get(Base.PlanarConfiguration) == 2 else tags.get(Base.SamplesPerPixel, 1)
    row = -(-tags.get(Base.TileWidth, tags[Base.ImageWidth]) * bits * samples // 8)
    start = max((start for start, _ in strips if start < written), default=written)
    return _stops_in_a_row(data, written, start, row, row)


def _bmp_lacks(image: Any, data: bytes, written: int) -> bool:
    tile = image.tile[0]
    if tile.codec_name != "raw":  # Run lengths end with a mark that is no zero.
        return written <= tile.offset or not data.endswith(b"\0\1", 0, written)
    stride = tile.args[1]
    return _stops_in_a_row(data, written, tile.offset, stride - 3, stride)


def _stops_in_a_row(data: bytes, written: int, start: int, row: int, stride: int) -> bool:
    """Bare pixels may rightly end in black. But black does not begin in the middle of one row,
    under a row that is bright from there to its end."""
    rest = row - (written - start) % stride
    if not 4 < rest < row or written < 2 * stride or len(data) - written < 2 * stride:
        return False
    before = np.frombuffer(data, np.uint8, stride, written - stride)
    return bool(np.count_nonzero(before) > 0.6 * row and before[:rest].mean() > 16)


def _directories(file: BytesIO) -> Iterator[Image.Exif]:
    """A RAW file's first directory, those under it, and the few that follow it."""
    tags = containers.tiff_tags(file)
    for offset in _each(tags.get(Base.SubIFDs, ()))[:8]:
        yield containers.tiff_tags(file, offset)
    for _ in range(8):
        yield tags
        if not (tags._info and tags._info.next):
            return
        tags = containers.tiff_tags(file, tags._info.next)


def _strips(tags: Image.Exif) -> list[tuple[int, int]]:
    starts = _each(tags.get(Base.StripOffsets, tags.get(Base.TileOffsets, ())))
    sizes = _each(tags.get(Base.StripByteCounts, tags.get(Base.TileByteCounts, ())))
    # Panasonic gives a start of all ones for a strip that lies elsewhere.
    return [(a, a + n) for a, n in zip(starts, sizes, strict=False) if a != 2**32 - 1]


def _each(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)
