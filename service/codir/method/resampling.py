"""Resampling pictures. Coordinates run from -1 to 1 across a picture, down first."""

import numpy as np
import scipy

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def grey(picture: np.ndarray) -> np.ndarray:
    """Return the luma, (height, width), of an RGB picture."""
    return picture @ _LUMA


def centres(count: int) -> np.ndarray:
    """Return the coordinates of the centres of `count` pixels in a row."""
    return ((2 * np.arange(count) + 1) / count - 1).astype(np.float32)


def grid(shape: tuple[int, ...]) -> np.ndarray:
    """Return the homogeneous coordinates of each pixel, (3, height, width)."""
    down, across = np.meshgrid(centres(shape[0]), centres(shape[1]), indexing="ij")
    return np.stack([down, across, np.ones_like(down)])


def resize(picture: np.ndarray, shape: tuple[int, ...], blur: float = 0.8) -> np.ndarray:
    """Return the picture at `shape`, under a Gaussian of `blur` of the coarser of the pixels."""
    for count in shape:
        sigma = 2 * blur / min(count, len(picture))
        distances = np.abs(centres(count)[:, None] - centres(len(picture))) / sigma
        weights = np.exp(-0.5 * distances.clip(max=6) ** 2)
        weights /= weights.sum(axis=1, keepdims=True)
        picture = np.tensordot(weights, picture, 1).swapaxes(0, 1)
    return picture


def sample(picture: np.ndarray, points: np.ndarray, order: int = 1) -> np.ndarray:
    """Return the picture's values at `points`, (2, height, width), by a spline of that order."""
    if picture.ndim == 3:
        return np.dstack([sample(x, points, order) for x in np.moveaxis(picture, 2, 0)])
    pixels = [(x + 1) * (count / 2) - 0.5 for x, count in zip(points, picture.shape, strict=True)]
    return scipy.ndimage.map_coordinates(picture, pixels, order=order, mode="nearest")
