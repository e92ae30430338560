"""Small or plain files whose metadata would cost far more than their picture."""

import struct
import zlib

import brotli

from tests.runtime.imaging.files import box, saved, scene, subject, xmp

RATED = 'xmp:Rating="4"'
KEYWORDS = "<dc:subject>{}</dc:subject>"


def many_elements(count=1_000_000):
    return xmp(RATED, KEYWORDS.format("<rdf:li/>a" * count))


def png(*chunks):
    plain = saved(scene(), "PNG")
    framed = (struct.pack(">I", len(x) - 4) + x + zlib.crc32(x).to_bytes(4) for x in chunks)
    return plain[:33] + b"".join(framed) + plain[33:]


def packed_xmp(packet):
    return b"iTXtXML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(packet, 1)


def jpeg(*segments):
    plain = saved(scene(), "JPEG")
    framed = (b"\xff" + x[:1] + (len(x) + 1).to_bytes(2) + x[1:] for x in segments)
    return plain[:2] + b"".join(framed) + plain[2:]


def jpeg_xl(*boxes):
    return saved(scene(), "JXL", use_container=True) + b"".join(boxes)


def brotli_box(kind, content, zeros=0):
    packer = brotli.Compressor(quality=2)
    pieces = [content, *[bytes(2**20)] * zeros]
    return box(b"brob", kind + b"".join(map(packer.process, pieces)) + packer.finish())


def long_tags(size, tags=(274, 282, 283, 270, *range(50_000, 50_500))):
    """An EXIF block in which every tag claims all its bytes as fractions."""
    entries = b"".join(struct.pack("<HHII", tag, 5, size // 8 - 2, 8) for tag in tags)
    return (b"II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + entries + bytes(4)).ljust(
        size, b"\7"
    )


def tiff_with_long_tag(size):
    plain = saved(scene(), "TIFF", dpi=(72, 72))
    at = plain.index(struct.pack("<HHI", 282, 5, 1)) + 4
    return plain[:at] + struct.pack("<II", size // 8, len(plain)) + plain[at + 8 :] + b"\7" * size


def with_long_tags(kind, size):
    room = (b"II*\0\x08\0\0\0" + bytes(6)).ljust(size, b"\1")
    data = saved(scene(), kind, exif=b"Exif\0\0" + room)
    assert room in data
    return data.replace(room, long_tags(size))


MB = 2**20
PHOTOS = {
    "PNG, XMP of millions of elements": lambda: png(packed_xmp(many_elements())),
    "PNG, a huge profile": lambda: png(b"iCCPa\0\0" + zlib.compress(bytes(40 * MB), 1)),
    "PNG, many profiles": lambda: png(*[b"iCCPa\0\0" + zlib.compress(bytes(MB - 9))] * 2000),
    "PNG, many texts": lambda: png(*[b"zTXta\0\0" + zlib.compress(bytes(MB - 9))] * 2000),
    "PNG, many blank EXIF texts": lambda: png(
        *[b"zTXtRaw profile type exif\0\0" + zlib.compress(b"\n" * 8 * MB)] * 300
    ),
    "PNG, long tags": lambda: png(b"eXIf" + long_tags(8 * MB)),
    "JPEG, long tags": lambda: jpeg(b"\xe1Exif\0\0" + long_tags(65_000)),
    "JPEG, EXIF in crumbs": lambda: jpeg(*[b"\xe1Exif\0\0" + bytes(100)] * 20_000),
    "JPEG, extended XMP": lambda: jpeg(
        *[b"\xe1http://ns.adobe.com/xmp/extension/\0" + b"<a/>" * 15_000] * 200
    ),
    "JPEG, IPTC in crumbs": lambda: jpeg(
        b"\xedPhotoshop 3.0\x008BIM\4\4\0\0\x7f\0\0\0",
        *[b"\xedPhotoshop 3.0\0" + b"\x1c\2\x19\0\1a" * 10_000] * 200,
    ),
    "JPEG XL, packed XMP": lambda: jpeg_xl(brotli_box(b"xml ", many_elements(), zeros=100)),
    "JPEG XL, packed EXIF": lambda: jpeg_xl(brotli_box(b"Exif", bytes(4) + long_tags(7 * MB))),
    "TIFF, a long tag": lambda: tiff_with_long_tag(8 * MB),
    **{
        f"{kind}, long tags": lambda kind=kind: with_long_tags(kind, 8 * MB)
        for kind in ("WEBP", "AVIF", "HEIF")
    },
    **{
        f"{kind}, XMP of a million elements": lambda kind=kind: saved(
            scene(), kind, xmp=many_elements(1_000_000)
        )
        for kind in ("WEBP", "AVIF", "HEIF")
    },
}
_LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
SIDECARS = {
    "elements": many_elements,
    "attributes": lambda: xmp(RATED, "<a " + " ".join(f'a{n}=""' for n in range(500_000)) + "/>"),
    "namespaces": lambda: xmp(
        RATED + "".join(f' xmlns:a{n}="b{n}"' for n in range(45_000)), "<dc:a/>" * 60_000
    ),
    "depth": lambda: xmp(RATED, "<a>" * 40_000 + "</a>" * 40_000),
    "entities": lambda: (
        f'<!DOCTYPE x [<!ENTITY e0 "ha">{_LAUGHS}]>'.encode()
        + xmp(RATED, subject("&e9;") + '<a b="&e9;"/>')
    ),
    "a grammar": lambda: f"<!DOCTYPE x [<!ELEMENT x (a{',a' * 4 * MB})>]>".encode() + xmp(RATED),
    "UTF-7": lambda: (
        b'<?xml version="1.0" encoding="UTF-7"?>' + xmp(RATED, "+ADw-a/>b" * 1_000_000)
    ),
}
