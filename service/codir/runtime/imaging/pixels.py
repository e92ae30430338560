"""Any of Pillow's pixel formats to reduced, opaque, 8-bit sRGB."""

from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from codir.runtime.imaging import colour_spaces
from codir.runtime.imaging.containers import MAX_UNPACKED

_STRIP_PIXELS = 2_000_000
_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def to_srgb(image: Image.Image, factors: tuple[int, int]) -> Image.Image:
    """Return a new RGB image with no metadata, smaller by the whole `factors` (across, down)."""
    small = _reduced(image, factors)
    profile = image.info.get("icc_profile") or colour_spaces.profile(
        colour_spaces.of_nclx(image.info.get("nclx_profile")), small.mode == "L"
    )
    usable = isinstance(profile, bytes) and 0 < len(profile) <= MAX_UNPACKED
    transform = _transform(profile, small.mode) if usable else None
    if transform:
        small = transform.apply(small)
    elif small is image or small.mode != "RGB":
        small = small.convert("RGB")
    small.info.clear()
    return small


def _reduced(image: Image.Image, factors: tuple[int, int]) -> Image.Image:
    """Return an opaque 8-bit image, smaller by `factors`, still in its own colour space."""
    if image.mode == "RGB" and not image.has_transparency_data:
        return image if factors == (1, 1) else image.reduce(factors)
    levels = _levels(image) if image.mode.startswith(("I", "F")) else None
    # Strip by strip, so that a huge image is never held twice.
    strips = [_opaque(strip, levels).reduce(factors) for strip in _strips(image, factors[1])]
    small = Image.new(strips[0].mode, (strips[0].width, sum(strip.height for strip in strips)))
    for index, strip in enumerate(strips):
        small.paste(strip, (0, index * strips[0].height))
    return small


@lru_cache(maxsize=8)  # A library has a few profiles, and each takes milliseconds to prepare.
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the colour transform from an ICC profile to sRGB, or None if it is unusable."""
    try:
        return ImageCms.buildTransform(BytesIO(profile), BytesIO(_SRGB), mode, "RGB")
    except ImageCms.PyCMSError:
        return None  # Viewers also ignore a profile that is damaged or for another colour space.


def _strips(image: Image.Image, multiple: int = 1) -> Iterator[Image.Image]:
    rows = multiple * max(1, _STRIP_PIXELS // (image.width * multiple))
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _levels(image: Image.Image) -> tuple[float, float]:
    """Return the values that stand for black and white in a 16-bit, 32-bit or float image."""
    low = high = 0.0
    for strip in _strips(image):
        values = np.asarray(strip)
        finite = values[np.isfinite(values)]
        low, high = min(low, float(finite.min(initial=0))), max(high, float(finite.max(initial=0)))
    # Files do not say what range they use: 12-bit scans come in 16-bit files, and floats run to
    # 1 or to 255. Take the usual range that the values fill, or else the brightest value.
    usual = (white for white in (1, 255, 4095, 65535) if white / 4 < high <= white)
    return low, next(usual, high or 1)


def _opaque(strip: Image.Image, levels: tuple[float, float] | None) -> Image.Image:
    """Return a strip with eight bits a channel, laid on white, in its own colour space."""
    if levels:
        black, white = levels
        values = np.asarray(strip, dtype=np.float32)
        grey = np.nan_to_num((values - black) / (white - black)).clip(0, 1)
        grey[values == strip.info.get("transparency", np.nan)] = 1
        return Image.fromarray((grey * 255).round().astype(np.uint8))
    mode = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(strip.mode, "RGB")
    if not strip.has_transparency_data:
        return strip if strip.mode == mode else strip.convert(mode)
    strip = strip.convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip).convert(mode)
