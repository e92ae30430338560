"""Taking out of a file the metadata that its pixels do not need, before a decoder sees it.

Decoders unpack and parse all the metadata that they meet, at any cost, and give up on the picture
if some of it is broken. What stays is the orientation and the colour profile, within limits.
"""

import zlib
from collections.abc import Iterator
from io import BytesIO

from PIL.ExifTags import IFD, Base
from PIL.PngImagePlugin import MAX_TEXT_CHUNK

from codir.runtime.imaging import containers, heif, tiff

Splice = tuple[int, int, bytes]  # From where, to where, and what goes there.

MAX_FRAMES = 300
# How each JPEG segment that stays begins, how many of it stay, and its shortest valid length.
_JPEG_KEPT = {
    b"JFIF": (1, 14),
    b"Adobe": (1, 12),
    b"Exif\0": (16, 7),
    containers.JPEG_XMP: (1, 0),
    b"ICC_PROFILE\0": (255, 15),
}
_PNG_PIXELS = (b"IHDR", b"PLTE", b"IDAT", b"IEND", b"fcTL", b"fdAT")
_PNG_KEPT = (b"tRNS", b"acTL", b"iCCP", b"eXIf", containers.PNG_XMP, b"Raw profile type exif")
# The tags from StripOffsets to JPEGTables that say where the pixels lie, and what they mean.
_TIFF_TABLES = (273, 279, 320, 324, 325, 347)
_TIFF_LINKS = (IFD.Exif, IFD.GPSInfo, IFD.Interop)
_TIFF_MAX_TABLE = 2**21
_TIFF_MAX_VALUE = 256


def without_metadata(data: bytes) -> bytes:
    """Return a file that has the same pixels, and little else."""
    if data.startswith(containers.JPEG):
        splices = _jpeg_splices(data)
    elif data.startswith(containers.PNG):
        splices = _png_splices(data)
    elif data.startswith(containers.TIFF):
        splices = _tiff_splices(data)
    elif containers.brand(data):
        # An item that describes no picture is not parsed. The turn and profile are no items.
        splices = ((box.start - 4, box.start, b"skip") for box in heif.descriptions(BytesIO(data)))
    else:
        return data
    pieces: list[bytes | memoryview] = []
    whole, position = memoryview(data), 0
    for start, end, replacement in sorted(set(splices)):
        pieces += whole[position:start], replacement
        position = end
    return b"".join([*pieces, whole[position:]]) if pieces else data


def _jpeg_splices(data: bytes) -> Iterator[Splice]:
    """Drop the comments, and the application segments beyond those in `_JPEG_KEPT`."""
    counts = dict.fromkeys(_JPEG_KEPT, 0)
    for kind, start, end in containers.jpeg_segments(BytesIO(data)):
        if b"\xe0" <= kind <= b"\xef" or kind == b"\xfe":
            name = next((name for name in _JPEG_KEPT if data.startswith(name, start)), b"")
            most, shortest = _JPEG_KEPT.get(name, (0, 0))
            if counts.get(name, 0) < most and end - start >= shortest:
                counts[name] += 1
            else:
                yield start - 4, end, b""


def _png_splices(data: bytes) -> Iterator[Splice]:
    """Drop all optional chunks but the first of each kind in `_PNG_KEPT`, if that is sound."""
    file, wanted = BytesIO(data), set(_PNG_KEPT)
    for chunk in containers.png_chunks(file):
        if chunk.kind not in _PNG_PIXELS:
            name = containers.png_name(file, chunk)
            if name not in wanted or not _is_sound(file, chunk):
                yield chunk.start - 8, chunk.end + 4, b""
            wanted.discard(name)


def _is_sound(file: BytesIO, chunk: containers.Span) -> bool:
    """Whether a PNG chunk has its checksum, and unpacks to no more than Pillow accepts."""
    content = chunk.read(file, MAX_TEXT_CHUNK)
    if zlib.crc32(chunk.kind + content).to_bytes(4) != containers.read(file, chunk.end, 4):
        return False
    try:
        return len(containers.png_content(file, chunk, MAX_TEXT_CHUNK)) < MAX_TEXT_CHUNK
    except (zlib.error, IndexError):
        return False


def _tiff_splices(data: bytes) -> Iterator[Splice]:
    """Give the type 0, which readers pass over, to long tags and to the links to EXIF and GPS."""
    for page in tiff.pages(BytesIO(data), MAX_FRAMES):
        if page.count > tiff.MAX_ENTRIES:
            raise ValueError("it has too many tags")
        for tag, entry in page.listed:
            if tag in (Base.InterColorProfile, Base.XMLPacket) and entry.layout == "B":
                unwanted = entry.size > containers.MAX_UNPACKED
            elif tag in _TIFF_TABLES:
                unwanted = entry.layout not in ("B", "H", "I", "Q") or entry.size > _TIFF_MAX_TABLE
            else:
                unwanted = entry.size > _TIFF_MAX_VALUE or tag in _TIFF_LINKS
            if unwanted:
                yield entry.type_at, entry.type_at + 2, bytes(2)
