"""How far two aligned grey pictures differ at each pixel.

A changed digit differs by less than a hard compression does. What gives it away is that the other
letters agree, so a difference is also measured against the pair's own noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from codir.method.identity.resampling import grid

_LEAST_CONTRAST = 20.0  # Grey levels. It is added, so that noise in a flat part stays small.
_MARGIN = 3  # Pixels at the border, where smoothing saw beyond the frame of only one picture.


@dataclass(frozen=True)
class Differences:
    """Each pixel's difference as a share of the local contrast, and what is usual at an edge."""

    values: np.ndarray
    noise: float

    def outliers(self, times: float, most: float) -> np.ndarray:
        """Return where the difference is so many `times` the noise, or over `most`."""
        return self.values > min(0.04 + times * self.noise, most)


def differences(
    one: np.ndarray, other: np.ndarray, tones: Sequence[np.ndarray] = ()
) -> Differences:
    """Return how two pictures differ, beyond sharpness, a slight misfit and a sum of `tones`."""
    mean, difference = (one + other) / 2, one - other
    down, across = (scipy.ndimage.correlate1d(mean, [-0.5, 0, 0.5], axis) for axis in (0, 1))
    terms = [slope * x for x in grid(mean.shape) for slope in (down, across)]
    terms += [scipy.ndimage.correlate1d(mean, [1, -2, 1], axis) for axis in (0, 1)]
    terms += [mean - scipy.ndimage.uniform_filter(mean, size) for size in (5, 11)]
    terms += tones
    for factor, term in zip(robust_fit(terms, difference), terms, strict=True):
        difference -= factor * term
    contrast = scipy.ndimage.morphological_gradient(mean, 11)  # Ringing spreads over a JPEG block.
    values = np.abs(difference) / (contrast + _LEAST_CONTRAST)
    if min(values.shape) > 8 * _MARGIN:
        values = np.pad(values[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], _MARGIN)
    edges = contrast >= min(_LEAST_CONTRAST, contrast.max() / 3)
    return Differences(values, float(np.quantile(values[edges], 0.75)))


def robust_fit(terms: Sequence[np.ndarray], target: np.ndarray) -> list[float]:
    """Return the factors of `terms` whose sum best fits `target`, by reweighted least squares."""
    step = target.size // 30_000 | 1
    rows = np.array([x.ravel()[::step] for x in terms], float)
    values, weighted = target.ravel()[::step], rows
    for _ in range(3):
        factors = np.linalg.solve(weighted @ rows.T + np.eye(len(rows)), weighted @ values)
        weighted = rows / (1 + ((factors @ rows - values) / 6) ** 2)
    return list(factors.tolist())


def have_like_detail(one: np.ndarray, other: np.ndarray) -> bool:
    """Return whether neither has far more detail: a fit would take a blank page for a soft one."""
    details = [(x - scipy.ndimage.uniform_filter(x, 7)).std() + 0.1 for x in (one, other)]
    return bool(max(details) < 2.5 * min(details))
