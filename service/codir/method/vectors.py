"""Search vectors: which objects a photo shows, and in what scene. Compared by dot product.

What makes a stored vector also takes a batch of photos, on a leading axis.
"""

from dataclasses import dataclass

import numpy as np

# About half the F1 of a good hit, which is where one more label starts to pay.
_LABEL_COST = 0.35


def unit(vector: np.ndarray) -> np.ndarray:
    """Return the vector scaled to length 1 along the last axis; zero stays zero."""
    return vector / np.maximum(np.linalg.norm(vector, axis=-1, keepdims=True), 1e-12)


def stored_profile(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return a stored photo's object vector, (n_c + 1,), from label scores and weights, (n_c,).

    Dividing by the root of the expected label count, not by the length, makes the dot product an
    expected overlap, so that sure labels outrank doubtful ones.
    """
    count = np.maximum(np.vecdot(weights**2, scores), 1)
    return padded(weights * scores / np.sqrt(count)[..., None])


def query_profile(
    before: np.ndarray, after: np.ndarray, weights: np.ndarray, push: float
) -> np.ndarray:
    """Return a query's object vector, (n_c + 1,), from the scores before and after an edit.

    It goes `push` further along the edit, so that a removed label counts against a hit.
    """
    return np.append(unit(weights * (after + push * (after - before))), 0)


@dataclass(frozen=True, eq=False)
class SceneSpace:
    """Maps what an image says of its environments, (n_e,), to a short unit vector, (d,)."""

    centre: np.ndarray  # (n_e,)
    axes: np.ndarray  # (n_e, d)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return unit(np.vecmat(rows - self.centre, self.axes))


def counted(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return a photo's label scores, and then how many labels it has, (n_c + 1,)."""
    return np.append(scores, np.vecdot(weights**2, scores)[..., None], axis=-1)


def overlap_query(wanted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weight of each of a hit's `counted` scores, so that just `wanted` scores 1.

    This is F1 made linear: each wanted label adds to it, and every label takes a little off.
    """
    return (
        np.append(weights**2 * wanted, -_LABEL_COST)
        / (1 - _LABEL_COST)
        / max(weights**2 @ wanted**2, 1)
    )


def padded(vector: np.ndarray, length: float = 1) -> np.ndarray:
    """Return the vector with one more entry, which brings its norm up to `length`."""
    rest = np.maximum(length**2 - np.vecdot(vector, vector), 0)
    return np.append(vector, np.sqrt(rest)[..., None], axis=-1)


def spread(vector: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Return the vector randomly rotated, which evens out its entries and keeps dot products.

    A quantised index may round all numbers to one scale, on which a label's score would dwarf the
    rest. The rotation is a Hartley transform after fixed random `signs`.
    """
    waves = np.fft.fft(signs * vector, norm="ortho")
    return (waves.real - waves.imag).astype(np.float32)
