"""Where each format keeps its EXIF, IPTC and XMP. No pixel is decoded to find them."""

import struct
import zlib
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, BinaryIO

import brotli
from PIL import Image
from PIL.ExifTags import IFD, Base

from codir.runtime.imaging import containers
from codir.runtime.imaging.decoding import FORMATS

MAX_BYTES = 32 * 2**20  # Of one block, unpacked.

_JPEG_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_CANON_TAGS = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_CANON_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_PHOTOSHOP_IPTC = b"8BIM\x04\x04"


@dataclass
class Blocks:
    """Filled as they are found, so that a broken one does not cost those before it."""

    tags: dict[int, Any] = field(default_factory=dict)
    gps: dict[int, Any] = field(default_factory=dict)
    iptc: bytes = b""
    xmp: bytes = b""

    def find_in_file(self, file: BinaryIO) -> None:
        file.seek(0)
        head = file.read(16)
        if head.startswith(containers.JPEG):
            self._jpeg(file)
        elif head.startswith(containers.PNG):
            self._png(file)
        elif head.startswith(containers.TIFF):
            self._exif(containers.tiff_tags(file))
        elif head.startswith(containers.JPEG_XL[1]):
            self._jpeg_xl(file)
        elif head.startswith(containers.FUJI_RAW):
            self._jpeg(BytesIO(containers.fuji_parts(file)[0].read(file)))
        elif containers.brand(head) == b"crx ":
            self._canon(file)
        else:
            self.find_in_image(Image.open(file, formats=FORMATS))

    def find_in_image(self, image: Image.Image) -> None:
        xmp = image.info.get("xmp") or b""
        self.xmp = xmp.encode() if isinstance(xmp, str) else xmp
        self.iptc = image.info.get("photoshop", {}).get(0x0404, b"")
        self._exif(image.getexif())

    def _exif(self, exif: Image.Exif) -> None:
        self.tags |= exif
        self.xmp = self.xmp or _tag_bytes(exif, Base.XMLPacket)
        self.iptc = self.iptc or _tag_bytes(exif, Base.IPTCNAA)
        self.tags |= exif.get_ifd(IFD.Exif)
        self.gps |= exif.get_ifd(IFD.GPSInfo)

    def _exif_block(self, block: bytes) -> None:
        if block:
            exif = Image.Exif()
            exif.load(block)
            self._exif(exif)

    def _jpeg(self, file: BinaryIO) -> None:
        exif = photoshop = b""
        for segment in containers.jpeg_segments(file):
            content = segment.read(file) if segment.kind in (b"\xe1", b"\xed") else b""
            if content.startswith(_JPEG_XMP):
                self.xmp = self.xmp or content.removeprefix(_JPEG_XMP)
            elif content.startswith(b"Exif\0"):
                exif += content[6:]
            elif content.startswith(b"Photoshop 3.0\0"):
                photoshop += content[14:]
        self.iptc = _iptc_resource(photoshop)
        self._exif_block(exif)

    def _png(self, file: BinaryIO) -> None:
        """Pillow comes to the chunks after the pixels only by decoding those."""
        exif = b""
        for chunk in containers.png_chunks(file):
            if chunk.kind == b"eXIf":
                exif = chunk.read(file)
            elif chunk.kind in (b"tEXt", b"zTXt", b"iTXt"):
                key = chunk.read(file, 80).partition(b"\0")[0]
                if key == b"XML:com.adobe.xmp" and not self.xmp:
                    self.xmp = _png_text(chunk.kind, chunk.read(file))
                elif key in (b"Raw profile type exif", b"Raw profile type APP1") and not exif:
                    # ImageMagick's way: a name, a length, and lines of hexadecimal.
                    lines = _png_text(chunk.kind, chunk.read(file)).split(b"\n", 3)
                    exif = bytes.fromhex(lines[3].decode())
        self._exif_block(exif)

    def _jpeg_xl(self, file: BinaryIO) -> None:
        found: dict[bytes, bytes] = {}
        for box in containers.boxes(file):
            kind = box.read(file, 4) if box.kind == b"brob" else box.kind
            if kind in (b"Exif", b"xml ") and kind not in found:
                found[kind] = box.read(file)
                if box.kind == b"brob":
                    unpack = brotli.Decompressor().process
                    found[kind] = unpack(found[kind][4:], output_buffer_limit=MAX_BYTES)
        self.xmp, exif = found.get(b"xml ", b""), found.get(b"Exif", b"")
        # The block should begin with the offset of its TIFF header, and not every writer knows.
        self._exif_block(
            exif if exif.startswith(containers.TIFF) else exif[4 + int.from_bytes(exif[:4]) :]
        )

    def _canon(self, file: BinaryIO) -> None:
        """CR3 has each EXIF directory as a small TIFF file in a box of its own."""
        for box in containers.boxes(file):
            if box.kind == b"uuid" and box.read(file, 16) == _CANON_XMP:
                self.xmp = box.read(file)[16:]
            for inner in containers.boxes(file, box.start, box.end) if box.kind == b"moov" else ():
                if inner.kind != b"uuid" or inner.read(file, 16) != _CANON_TAGS:
                    continue
                for part in containers.boxes(file, inner.start + 16, inner.end):
                    if part.kind in (b"CMT1", b"CMT2", b"CMT4"):
                        target = self.gps if part.kind == b"CMT4" else self.tags
                        target |= containers.tiff_tags(BytesIO(part.read(file)))


def _tag_bytes(exif: Image.Exif, tag: int) -> bytes:
    value = exif.get(tag, b"")
    if isinstance(value, tuple) and value and isinstance(value[0], int):
        # Photoshop declares its IPTC block to be 32-bit numbers.
        return struct.pack(f"{exif.endian}{len(value)}I", *value)
    value = value[0] if isinstance(value, tuple) and value else value
    return value.encode("latin-1") if isinstance(value, str) else bytes(value)


def _iptc_resource(resources: bytes) -> bytes:
    _, found, rest = resources.partition(_PHOTOSHOP_IPTC)
    if not (found and rest):
        return b""
    start = (rest[0] + 2) // 2 * 2  # Past its name, padded to an even length.
    return rest[start + 4 : start + 4 + int.from_bytes(rest[start : start + 4])]


def _png_text(kind: bytes, content: bytes) -> bytes:
    rest = content.partition(b"\0")[2]
    if kind == b"iTXt":
        packed, rest = bool(rest[0]), rest[2:].split(b"\0", 2)[2]
    else:
        packed = kind == b"zTXt"
        rest = rest[packed:]
    return zlib.decompressobj().decompress(rest, MAX_BYTES) if packed else rest
