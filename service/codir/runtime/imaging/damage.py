"""Telling that a file is half copied.

A copy in progress often has its full size already, with zeros for the rest, and most decoders make
a picture of those. So a tail of zeros is cut off, and the decoder fails if it needed them.
That cannot serve where the decoder reads only a thumbnail, or where zeros are black pixels.
"""

from io import BytesIO
from typing import Any

import numpy as np
from PIL.ExifTags import Base

from codir.runtime.imaging import containers, heif, tiff

_SLACK = 32  # Zeros that any format may end on.
# WebP and JPEG XL spend a few zero bytes on each flat stretch: one for 14,000 pixels, in WebP.
_PIXELS_PER_ZERO = 4000
# Cameras pad a RAW file to a block's end, but no sensor gives zeros for this share of a file.
_RAW_PADDING = 0.02


class Incomplete(EOFError):
    """Raised for a file that ends before its picture does."""

    def __init__(self) -> None:
        super().__init__("part of the picture data is missing")


def without_zero_tail(data: bytes, pixels: int = 0) -> bytes:
    """Return `data` less the zeros at its end, beyond those that so many `pixels` may need."""
    return data[: len(data.rstrip(b"\0")) + _SLACK + pixels // _PIXELS_PER_ZERO]


def written_part(image: Any, data: bytes) -> bytes:
    """Return what the decoder is to get of the file of an opened `image`, or raise Incomplete."""
    written = len(data.rstrip(b"\0"))
    if image.format == "HEIF":
        end = min(len(data), written + _SLACK)
        lacking = any(tile.stop > end or _has_hole(data, tile) for tile in heif.tiles(data))
    elif len(data) - written <= _SLACK:
        return data
    elif image.format == "TIFF":
        lacking = _tiff_lacks(data, written)
    elif image.format == "BMP" and image.tile[0].codec_name == "raw":
        start, stride = image.tile[0].offset, image.tile[0].args[1]
        lacking = _stops_in_a_row(data, written, start, stride - 3, stride)
    elif image.format != "WEBP":
        return without_zero_tail(data)
    else:
        # libwebp refuses a file that is cut anywhere, and a last chunk of metadata may be padded.
        *_, last = containers.riff_chunks(BytesIO(data))
        padded = last.kind in (b"EXIF", b"XMP ")
        return data if padded else without_zero_tail(data, image.width * image.height)
    if lacking:
        raise Incomplete
    return data


def check_raw(data: bytes) -> None:
    """Raise Incomplete for half a RAW file, whose embedded picture is whole long before it is."""
    file, ends = BytesIO(data), []
    if data.startswith(containers.TIFF):
        pages = tiff.pages(file, 8)
        ends = [x.end for tags in pages + pages[0].children(Base.SubIFDs) for x in _strips(tags)]
    elif data.startswith(containers.FUJI_RAW):
        ends = [span.end for span in containers.fuji_spans(file)]
    elif containers.brand(data):
        ends = [box.end for box in containers.boxes(file)]
    end = max([len(data), *ends])  # A few cameras overstate their last strip.
    if end - len(without_zero_tail(data)) > _RAW_PADDING * end:
        raise Incomplete


def _has_hole(data: bytes, tile: range) -> bool:
    """Whether a HEVC tile has a hole of zeros, which libheif would pass over.

    HEVC escapes its zeros, so a run of them is a hole, unless it only pads the tile's end.
    """
    coded = data[tile.start : tile.stop].rstrip(b"\0")
    return not any(coded[:4]) or bytes(_SLACK) in coded


def _tiff_lacks(data: bytes, written: int) -> bool:
    """Whether the zeros from `written` on stand for missing strips of a TIFF's first page."""
    tags = tiff.Directory(BytesIO(data))
    strips = _strips(tags)
    if max((strip.end for strip in strips), default=0) - written <= _SLACK:
        return False
    if tags.number(Base.Compression, 1) != 1:
        return True
    planar = tags.number(Base.PlanarConfiguration) == 2
    samples = 1 if planar else tags.number(Base.SamplesPerPixel, 1)
    width = tags.number(Base.TileWidth) or tags.number(Base.ImageWidth)
    row = -(-width * tags.number(Base.BitsPerSample, 1) * samples // 8)
    start = max((strip.start for strip in strips if strip.start < written), default=written)
    return _stops_in_a_row(data, written, start, row, row)


def _stops_in_a_row(data: bytes, written: int, start: int, row: int, stride: int) -> bool:
    """Whether uncompressed pixels turn to zeros in the middle of a row, under a bright one.

    A picture may rightly end in black, but black does not begin that way.
    """
    rest = row - (written - start) % stride
    if not 4 < rest < row or written < 2 * stride or len(data) - written < 2 * stride:
        return False
    before = np.frombuffer(data, np.uint8, stride, written - stride)
    return bool(np.count_nonzero(before) > 0.6 * row and before[:rest].mean() > 16)


def _strips(tags: tiff.Directory) -> list[containers.Span]:
    """Return where a directory's strips or tiles lie."""
    starts = tags.numbers(Base.StripOffsets, 2**16) or tags.numbers(Base.TileOffsets, 2**16)
    sizes = tags.numbers(Base.StripByteCounts, 2**16) or tags.numbers(Base.TileByteCounts, 2**16)
    # Panasonic gives a start of all ones for a strip that lies elsewhere.
    pairs = zip(starts, sizes, strict=False)
    return [containers.Span(b"", int(a), int(a + n)) for a, n in pairs if a != 2**32 - 1]
