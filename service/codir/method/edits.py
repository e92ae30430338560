"""Whether one picture is an edit of another: aligned, and with its tones matched, it must agree."""

import numpy as np
import scipy

from codir.method.alignment import Alignment, alignments
from codir.method.resampling import grey


def is_edit(one: np.ndarray, other: np.ndarray) -> bool:
    """Return whether two RGB pictures, each (height, width, 3), are versions of one picture."""
    return any(_agrees(found) for found in alignments(one, other))


def _agrees(found: Alignment) -> bool:
    a, b = found.overlay(min(found.side, 256))
    plain = (np.hypot(*np.gradient(np.pad(grey(a), 1, "edge"))) < 0.5).mean() > 0.5
    if plain:
        limit = 3 if found.is_cropped or grey(a).std() < 1 else 25
        if np.median(np.abs(a - b), axis=(0, 1)).max() > limit or np.abs(a - b).max() > 45:
            return False
    x, y = grey(a), grey(b)
    y = (
        np.interp(y, np.sort(y, axis=None), np.sort(x, axis=None))
        if not plain
        else y - np.median(y - x)
    )
    error = np.abs(x - y) - 0.3 * scipy.ndimage.morphological_gradient(x, 3)
    return bool((error > 12).mean() <= (0 if plain else 0.04))
