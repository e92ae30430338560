"""Resampling pictures. Coordinates run from -1 to 1 across a picture, down first."""

from functools import lru_cache

import numpy as np
import scipy

IDENTITY = np.eye(2, 3)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def grey(picture: np.ndarray) -> np.ndarray:
    """Return the luma, (height, width), of an RGB picture, or a grey one as it is."""
    return picture @ _LUMA if picture.ndim == 3 else picture


def centres(count: int) -> np.ndarray:
    """Return the coordinates of the centres of `count` pixels in a row."""
    return ((2 * np.arange(count) + 1) / count - 1).astype(np.float32)


def grid(shape: tuple[int, ...]) -> np.ndarray:
    """Return the homogeneous coordinates of each pixel, (3, height, width)."""
    down, across = np.meshgrid(centres(shape[0]), centres(shape[1]), indexing="ij")
    return np.stack([down, across, np.ones_like(down)])


def resize(
    picture: np.ndarray, shape: tuple[int, ...], blur: float = 0.8, warp: np.ndarray = IDENTITY
) -> np.ndarray:
    """Return the picture at `shape`, under a Gaussian of `blur` of the coarser of the pixels.

    The scales and shifts of `warp`, (2, 3), choose a part of it.
    """
    for count, scale, shift in zip(shape, warp.diagonal(), warp[:, 2], strict=True):
        weights = _gaussian_weights(len(picture), int(count), blur, float(scale), float(shift))
        rows = weights @ picture.reshape(len(picture), -1)
        picture = rows.reshape(count, *picture.shape[1:]).swapaxes(0, 1)
    return np.ascontiguousarray(picture)


def sample(picture: np.ndarray, points: np.ndarray, order: int = 1) -> np.ndarray:
    """Return the picture's values at `points`, (2, height, width), by a spline of that order."""
    if picture.ndim == 3:
        return np.dstack([sample(x, points, order) for x in np.moveaxis(picture, 2, 0)])
    pixels = [(x + 1) * (count / 2) - 0.5 for x, count in zip(points, picture.shape, strict=True)]
    return scipy.ndimage.map_coordinates(picture, pixels, order=order, mode="nearest")


@lru_cache(maxsize=64)
def _gaussian_weights(
    before: int, after: int, blur: float, scale: float, shift: float
) -> "scipy.sparse.csr_array":
    """Return the matrix, (after, before), that resamples a row of pixels."""
    sigma = blur * max(1, scale * before / after)
    middles = (scale * centres(after)[:, None] + shift + 1) * (before / 2) - 0.5
    reach = int(3 * sigma) + 1
    taps = np.rint(middles) + np.arange(-reach, reach + 1, dtype=np.float32)
    weights = np.exp(-0.5 * ((taps - middles) / sigma) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    first, last = ((x + shift + 1) * before / 2 for x in (-scale, scale))
    columns = taps.clip(round(first), round(last) - 1).clip(0, before - 1).astype(int)
    starts = np.arange(after + 1) * taps.shape[1]
    return scipy.sparse.csr_array((weights.ravel(), columns.ravel(), starts), (after, before))
