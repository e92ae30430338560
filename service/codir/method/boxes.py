"""Boxes on a picture, and how they meet a grid of patches.

The constants were chosen on training photos.
"""

from typing import NamedTuple, Self

import numpy as np
import scipy

_HOT = 0.02  # The share of a heat map's peak down to which a patch belongs to the thing.
# What each of EXIF's orientations does: swap the axes, then mirror across, and mirror down.
_TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


class Box(NamedTuple):
    """A rectangle, in shares of its picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def turned(self, orientation: int) -> Self:
        """Return the box on the picture as one of EXIF's eight orientations shows it."""
        swaps, mirrors_across, mirrors_down = _TURNS[orientation]
        left, top, right, bottom = (self.top, self.left, self.bottom, self.right) if swaps else self
        if mirrors_across:
            left, right = 1 - right, 1 - left
        if mirrors_down:
            top, bottom = 1 - bottom, 1 - top
        return type(self)(left, top, right, bottom).rounded()

    def turned_back(self, orientation: int) -> Self:
        """Return the box that `turned` makes this one of."""
        return self.turned({6: 8, 8: 6}.get(orientation, orientation))

    def clipped(self) -> Self:
        """Return the part of the box that lies on the picture."""
        return type(self)(*(min(max(float(x), 0.0), 1.0) for x in self))

    def rounded(self, digits: int = 12) -> Self:
        """Return it without the noise of arithmetic, or with fewer `digits` still."""
        return type(self)(*(round(float(x), digits) for x in self))


def coverage(box: Box, grid: int) -> np.ndarray:
    """Return how far a box covers each patch, (grid, grid), with its best patch as 1."""
    edges = np.arange(grid + 1) / grid
    across = np.diff(edges.clip(box.left, box.right))
    down = np.diff(edges.clip(box.top, box.bottom))
    return np.outer(down / down.max(), across / across.max()).astype(np.float32)


def around_peak(heatmap: np.ndarray) -> Box:
    """Return a box as large as the heaviest blob of a heat map, (h, w), on its centre of mass."""
    hot = heatmap >= _HOT * heatmap.max()
    blobs, _ = scipy.ndimage.label(hot)
    best = np.bincount(blobs[hot], heatmap[hot]).argmax()
    sizes = np.array([x.stop - x.start for x in scipy.ndimage.find_objects(blobs)[best - 1]])
    centre = (np.array(scipy.ndimage.center_of_mass(heatmap, blobs, best)) + 0.5) / heatmap.shape
    half = np.min([sizes / heatmap.shape / 2, centre, 1 - centre], axis=0)
    return Box(*(centre - half)[::-1], *(centre + half)[::-1]).rounded(4)
