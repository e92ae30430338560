"""Image files that the tests write for themselves."""

import struct
from io import BytesIO

import brotli
import imagecodecs
import numpy as np
import pillow_heif
from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from codir.runtime.imaging.metadata.xmp import NAMESPACES

pillow_heif.register_heif_opener()

CFA_PATTERN = 33422


def scene(size=(96, 64)):
    """Four coloured quarters, so that any turn or flip shows."""
    corners = np.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (220, 220, 60)]], np.uint8)
    return Image.fromarray(corners).resize(size, Image.Resampling.NEAREST)


def saved(image, kind, **options):
    if kind == "JXL":
        return jpeg_xl(np.asarray(image), **options)
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def jpeg_xl(pixels, use_container=False, exif=b"", xmp=b"", compress_metadata=False, **options):
    """A JPEG XL file, which Pillow cannot write."""
    blocks = {b"Exif": exif and bytes(4) + exif.removeprefix(b"Exif\0\0"), b"xml ": xmp}
    boxes = b"".join(
        box(b"brob", kind + brotli.compress(block)) if compress_metadata else box(kind, block)
        for kind, block in blocks.items()
        if block
    )
    boxed = use_container or bool(boxes)
    return bytes(imagecodecs.jpegxl_encode(pixels, usecontainer=boxed, **options)) + boxes


def exif(**tags):
    block = Image.Exif()
    for name, value in tags.items():
        if name.startswith("GPS"):
            block.get_ifd(IFD.GPSInfo)[GPS[name]] = value
        else:
            details = name in ("DateTimeOriginal", "DateTimeDigitized", "OffsetTimeOriginal")
            (block.get_ifd(IFD.Exif) if details else block)[Base[name]] = value
    return block.tobytes()


def display_p3():
    """The colour profile of phones: sRGB's curves, with wider primaries."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (start,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, start + 8, *(round(65536 * x) for x in xyz))
    return bytes(profile)


def heic(image, thumbnails=(320,), **options):
    """As a phone writes it: in tiles, with a thumbnail."""
    quick = {"tile_size": 512, "enc_params": {"preset": "ultrafast"}}
    return saved(image, "HEIF", thumbnails=[*thumbnails], **quick | options)


def hdr(image, transfer, kind="HEIF"):
    """An sRGB image in BT.2020, in PQ (16) with its white at 203 nits, or in HLG (18) at 75%."""
    signal = np.asarray(image) / 255
    light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    nits = 203 * light @ np.transpose(to_bt2020)
    if transfer == 16:
        power = (nits / 10_000) ** (2610 / 16384)
        coded = ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)
    else:
        scenic = 0.265 * nits / 203
        upper = 0.17883277 * np.log((12 * scenic - 0.28466892).clip(1e-6)) + 0.55991073
        coded = np.where(scenic <= 1 / 12, np.sqrt(3 * scenic), upper)
    deep = np.rint(1023 * coded).astype("<u2")
    if kind == "AVIF":
        colours = {"primaries": 9, "transfer": transfer, "matrix": 9}
        return bytes(imagecodecs.avif_encode(deep, 90, bitspersample=10, speed=10, **colours))
    colours = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    file = BytesIO()
    pillow_heif.from_bytes("RGB;10", image.size, deep.tobytes()).save(file, quality=90, **colours)
    return file.getvalue()


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


def grain(size=(160, 120)):
    """Like a photo, in that no part of it packs to nothing."""
    return Image.fromarray(np.random.default_rng(0).integers(30, 255, (*size[::-1], 3), np.uint8))


def xmp(attributes="", elements=""):
    names = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        f'<x:xmpmeta {names}><rdf:RDF><rdf:Description rdf:about="" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def bag(name, *words):
    items = "".join(f"<rdf:li>{word}</rdf:li>" for word in words)
    return f"<{name}><rdf:Bag>{items}</rdf:Bag></{name}>"


def subject(*words):
    return bag("dc:subject", *words)


def box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content


def dng(image, **tags):
    """What a sensor with a red, green, green, blue mosaic would have made of the image."""
    linear = (np.asarray(image) / 255) ** 2.2 * 60_000 + 257
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    xyz_to_srgb = (324, -154, -50, -97, 188, 4, 6, -20, 106)
    tags = {
        "DNGVersion": b"\1\4\0\0",
        "Make": "Pinhole",
        "Model": "One",
        "CFARepeatPatternDim": (2, 2),
        "ColorMatrix1": tuple(IFDRational(value, 100) for value in xyz_to_srgb),
        "AsShotNeutral": (IFDRational(1),) * 3,
    } | tags
    numbered = {Base[name]: value for name, value in tags.items()} | {CFA_PATTERN: b"\0\1\1\2"}
    sensor = Image.fromarray(mosaic.astype("<u2"))
    data = saved(sensor, "TIFF", tiffinfo=numbered)
    grey, mosaic = (struct.pack("<HHIH", 262, 3, 1, colours) for colours in (1, 32803))
    return data.replace(grey, mosaic, 1)


def with_embedded(raw, jpeg):
    """A DNG that also holds a JPEG, in a second directory."""
    (count,) = struct.unpack_from("<H", raw, 8)
    link, start = 10 + 12 * count, len(raw)
    width, height = Image.open(BytesIO(jpeg)).size
    tags = {254: 1, 256: width, 257: height, 259: 6, 513: start + 78, 514: len(jpeg)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    second = struct.pack("<H", len(tags)) + entries + bytes(4)
    return raw[:link] + struct.pack("<I", start) + raw[link + 4 :] + second + jpeg
