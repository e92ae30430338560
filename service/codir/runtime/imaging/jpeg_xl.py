"""JPEG XL, through the libjxl in imagecodecs."""

from contextlib import suppress
from io import BytesIO

import numpy as np
from PIL import Image

from codir.runtime.imaging import colour_spaces, containers, jpeg_xl_profile, stripping
from codir.runtime.imaging.jpeg_xl_header import Header

_STRIP_VALUES = 4_000_000
_GAMMA = 2.2  # For linear light, whose shadows would not survive in eight bits.


def read(data: bytes, header: Header) -> Image.Image:
    """Return the upright first frame or, of a repacked JPEG, that JPEG with its colour profile."""
    from imagecodecs import jpegxl_decode, jpegxl_decode_jpeg

    with suppress(ValueError, RuntimeError):  # Its pixels can do without the JPEG's other parts.
        if _is_cheap_to_rebuild(BytesIO(data)):
            jpeg = stripping.without_metadata(bytes(jpegxl_decode_jpeg(data, numthreads=1)))
            return Image.open(BytesIO(jpeg), formats=["JPEG"])
    space = header.space
    is_linear = space is not None and space.transfer == colour_spaces.LINEAR
    if space is None:
        profile = jpeg_xl_profile.read(data)
    else:
        space = space._replace(gamma=_GAMMA) if is_linear else space
        profile = colour_spaces.profile(space, header.is_grey)
    pixels = jpegxl_decode(data, index=0)
    if header.is_grey and not header.has_alpha and pixels.ndim == 3:
        pixels = pixels[0]  # The other planes are extra channels.
    if is_linear or (header.bits, pixels.dtype) != (8, np.uint8):
        strips = np.array_split(pixels, 1 + pixels.size // _STRIP_VALUES)
        pixels = np.concatenate([_eight_bits(strip, header, is_linear) for strip in strips])
    image = Image.fromarray(pixels)
    image.info["icc_profile"] = profile
    return image


def _eight_bits(values: np.ndarray, header: Header, is_linear: bool) -> np.ndarray:
    """Return the decoder's values as bytes, with linear light under `_GAMMA`."""
    white = 1 if values.dtype.kind == "f" else 2**header.bits - 1
    signal = np.nan_to_num(values.astype(np.float32) / white).clip(0, 1)
    if is_linear:
        colours = signal[..., :-1] if header.has_alpha else signal
        colours **= 1 / _GAMMA
    return np.rint(255 * signal).astype(np.uint8)


def _is_cheap_to_rebuild(file: BytesIO) -> bool:
    """Return whether this is a repacked JPEG whose metadata unpacks to little."""
    if not file.getvalue().startswith(containers.JPEG_XL[1]):
        return False
    boxes = [x for x in containers.boxes(file) if x.kind in (b"brob", b"Exif", b"xml ", b"jbrd")]
    recipes = [box.read(file, 151) for box in boxes if box.kind == b"jbrd"]
    if len(recipes) != 1 or len(boxes) > 8:
        return False
    # After one flag, six bits name each segment's marker, up to the end marker (ISO/IEC 18181-2).
    # Each segment may unpack to 64 KB.
    markers = int.from_bytes(recipes[0], "little") >> 1
    has_few_segments = any(0xC0 + (markers >> 6 * n & 63) == 0xD9 for n in range(200))
    sizes = (len(containers.jpeg_xl_content(file, box)) for box in boxes)
    return has_few_segments and sum(sizes) < containers.MAX_UNPACKED
