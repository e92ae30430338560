"""Where a picture is a plain ground, such as paper, a window or a clear sky, and the ink on it."""

from dataclasses import dataclass

import numpy as np
import scipy

_STROKE = 9  # In a preview's pixels. Anything thinner is a mark on the ground.
_FLAT = 4.0  # Grey levels, across a stroke.
_INK = 25.0


@dataclass(frozen=True)
class Layout:
    """Two masks of a preview's size. The ground takes in the marks on it."""

    ground: np.ndarray
    ink: np.ndarray

    @property
    def is_plain(self) -> bool:
        """Whether most of it is ground, so that a small mark may be all that it is a picture of."""
        return bool(self.ground.mean() > 0.6)

    @property
    def is_document(self) -> bool:
        """Whether it may hold print: ink in runs, as words are and stars are not."""
        across, down = (scipy.ndimage.minimum_filter1d(self.ink, 3, axis) for axis in (1, 0))
        least = 0.0005 if self.is_plain else 0.012
        return bool(self.ground.mean() > 0.2 and (across | down).mean() > least)


def layout(preview: np.ndarray) -> Layout:
    """Return the layout of a grey preview, for dark marks on light and for light on dark."""
    smooth = scipy.ndimage.gaussian_filter(preview, 0.4)
    ground, ink = np.zeros((2, *preview.shape), bool)
    for signed in smooth, -smooth:
        paper = scipy.ndimage.grey_closing(signed, _STROKE)
        slope = scipy.ndimage.morphological_gradient(paper, _STROKE)
        bare = (slope < 3 * _FLAT) & (paper - signed < 2 * _FLAT)
        among_bare = scipy.ndimage.uniform_filter(bare.astype(np.float32), 15) > 0.2
        ground |= among_bare & (slope < _FLAT)
        ink |= among_bare & (slope < 3 * _FLAT) & (paper - signed > _INK + 3 * slope)
    return Layout(ground, ink)
