"""Whether two pictures are copies: one, resized and cropped, must match the other in every part.

The constants were chosen on training photos and on drawn documents.
"""

import numpy as np
import scipy

from codir.method.identity.alignment import Alignment, alignments
from codir.method.identity.differences import differences, have_like_detail

DETAIL_SIDE = 2048
_COLOUR_SIDE = 128
# A neighbourhood may differ by this many levels, and by this share of its own contrast.
_NOISE, _BLUR = 7.0, 0.45
_FLAT_NOISE = 3.0
# A pixel may differ by so many times the pair's noise, and at most by this share of its contrast.
_PHOTO_TIMES_NOISE, _PHOTO_DIFFERENCE = 20.0, 0.55
_PRINT_TIMES_NOISE, _PRINT_DIFFERENCE = 14.0, 0.42
_LEGIBLE_SCALE = 0.75  # Below it, a changed letter stands out the less, the smaller the copy.


def are_copies(one: np.ndarray, other: np.ndarray, *, document: bool = False) -> bool:
    """Return whether two RGB or grey pictures differ only in size, compression and a light crop.

    A `document` is held to more, since one letter may be all that tells it from another.
    """
    return any(
        not found.is_turned and _agree_in_colour(found) and _agree_in_detail(found, document)
        for found in alignments(one, other)
    )


def _agree_in_colour(found: Alignment) -> bool:
    """Return whether every neighbourhood has the same colours, seen at a small size."""
    a, b = map(np.atleast_3d, found.overlay(min(_COLOUR_SIDE, max(1, found.sides[0] // 2))))

    def local_mean(values: np.ndarray) -> np.ndarray:
        return scipy.ndimage.uniform_filter(values, (8, 8, 1))

    variances = sum(local_mean(x**2) - local_mean(x) ** 2 for x in (a, b)) / 2
    allowed = _NOISE + _BLUR * np.sqrt(np.mean(variances, axis=2).clip(0))
    return bool(
        (local_mean((a - b) ** 2).mean(axis=2) < allowed**2).all()
        and np.abs((a - b).mean(axis=(0, 1))).max() < _FLAT_NOISE
    )


def _agree_in_detail(found: Alignment, document: bool) -> bool:
    """Return whether no pixel stands out, at the size of the smaller of the two."""
    times, most = _PHOTO_TIMES_NOISE, _PHOTO_DIFFERENCE
    if document:
        coarse, fine = (min(x, DETAIL_SIDE) for x in found.sides)
        times, most = _PRINT_TIMES_NOISE, _PRINT_DIFFERENCE * min(1, coarse / fine / _LEGIBLE_SCALE)
    a, b = found.in_grey().overlay(DETAIL_SIDE)
    return have_like_detail(a, b) and not differences(a, b).outliers(times, most).any()
