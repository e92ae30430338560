"""Telling that a file lacks picture data.

A copy in progress often has its full size already, with zeros for the rest, and most decoders make
a picture of those. So the zeros at a file's end are held against what its headers say lies there.
Nothing is decoded for this.
"""

from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from codir.runtime.imaging import containers, heif, tiff

_SLACK = 32  # Zeros that any format may end on.
# A lossy coder spends a few zero bytes on each flat stretch: one for 14,000 pixels, in WebP.
_PIXELS_PER_ZERO = 4000
# Cameras pad a RAW file to a block's end, but no sensor gives zeros for this share of a file.
_RAW_PADDING = 0.02


class Incomplete(EOFError):
    def __init__(self) -> None:
        super().__init__("part of the picture data is missing")


def check(image: Image.Image, data: bytes) -> None:
    """Raise Incomplete for an opened file that its decoder would finish with made-up pixels."""
    written = len(data.rstrip(b"\0"))
    if image.format in ("HEIF", "AVIF"):
        # The box of picture data may end with the EXIF block, and that with padding.
        lacking = _boxes_lack(data, written + len(heif.metadata(BytesIO(data), b"Exif")))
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
        end = max(part.end for part in containers.fuji_spans(file))
    else:
        end = max(box.end for box in containers.boxes(file)) if containers.brand(data) else 0
    # A few cameras overstate their last strip.
    end = max(end, len(data))
    if end - len(data.rstrip(b"\0")) > _SLACK + _RAW_PADDING * end:
        raise Incomplete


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
    tags = tiff.Directory(BytesIO(data))
    strips = _strips(tags)
    if max((end for _, end in strips), default=0) - written <= _SLACK:
        return False
    if tags.number(Base.Compression, 1) != 1:
        return True
    planar = tags.number(Base.PlanarConfiguration) == 2
    samples = 1 if planar else tags.number(Base.SamplesPerPixel, 1)
    width = tags.number(Base.TileWidth) or tags.number(Base.ImageWidth)
    row = -(-width * tags.number(Base.BitsPerSample, 1) * samples // 8)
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


def _directories(file: BytesIO) -> list[tiff.Directory]:
    """A RAW file's first directory, those under it, and the few that follow it."""
    pages = tiff.pages(file, 8)
    return [*pages, *pages[0].children(Base.SubIFDs)]


def _strips(tags: tiff.Directory) -> list[tuple[int, int]]:
    starts = tags.numbers(Base.StripOffsets, 2**16) or tags.numbers(Base.TileOffsets, 2**16)
    sizes = tags.numbers(Base.StripByteCounts, 2**16) or tags.numbers(Base.TileByteCounts, 2**16)
    # Panasonic gives a start of all ones for a strip that lies elsewhere.
    return [(int(a), int(a + n)) for a, n in zip(starts, sizes, strict=False) if a != 2**32 - 1]
