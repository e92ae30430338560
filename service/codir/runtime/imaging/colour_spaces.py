"""ICC profiles for the colour spaces that HEIF, AVIF and JPEG XL name by number (ITU-T H.273).

The profile of an HDR space holds its tone mapping, so all colours reach sRGB in one way.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

LINEAR, SRGB, PQ, HLG = 8, 13, 16, 18  # Transfer functions.
D65 = 0.3127, 0.3290
# The x and y of red, green and blue.
BT709 = 0.640, 0.330, 0.300, 0.600, 0.150, 0.060
_P3 = 0.680, 0.320, 0.265, 0.690, 0.150, 0.060
PRIMARIES = {9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046), 11: _P3, 12: _P3}

# A sheet of paper (ITU-R BT.2408): in nits, and as the scene's light at a signal of 75%.
_PQ_WHITE, _HLG_WHITE = 203, 0.265
_KNEE = 0.6  # Of that white. Darker tones stay as they are, and brighter ones share the rest.


class ColourSpace(NamedTuple):
    """A colour space, by default sRGB. A `gamma` takes the place of the `transfer` function."""

    primaries: tuple[float, ...] = BT709
    transfer: int = SRGB
    gamma: float | None = None
    white: tuple[float, ...] = D65


def of_nclx(nclx: Mapping[str, Any] | None) -> ColourSpace:
    """Return the space that a HEIF's `nclx` box names. Those of video are shown as sRGB is."""
    if not nclx:
        return ColourSpace()
    transfer = nclx["transfer_characteristics"]
    primaries = PRIMARIES.get(nclx["color_primaries"], BT709)
    return ColourSpace(primaries, transfer if transfer in (LINEAR, PQ, HLG) else SRGB)


@lru_cache(maxsize=8)
def profile(space: ColourSpace, is_grey: bool) -> bytes | None:
    """Return the ICC profile of a colour space, or None for sRGB."""
    if space == ColourSpace():
        return None
    from imagecodecs import cms_profile

    light = _light(np.linspace(0, 1, 256), space)
    return cms_profile(
        "gray" if is_grey else "rgb",
        whitepoint=space.white,
        primaries=space.primaries,
        transferfunction=np.rint(65535 * light).astype(np.uint16),
    )


def _light(signal: np.ndarray, space: ColourSpace) -> np.ndarray:
    """Return the linear light, from 0 to 1, that an ordinary display is to give for a signal."""
    if space.gamma or space.transfer == LINEAR:
        return signal ** (space.gamma or 1)
    if space.transfer == PQ:  # ITU-R BT.2100, table 4
        power = signal ** (1 / 78.84375)
        ratio = (power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)
        light = 10_000 * ratio ** (1 / 0.1593017578125) / _PQ_WHITE
    elif space.transfer == HLG:  # Table 5: the scene's light, which needs no particular display
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright) / _HLG_WHITE
    else:
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    excess = (light - _KNEE).clip(0)
    return light - excess + excess / (1 + excess / (1 - _KNEE))
