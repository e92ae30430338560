"""Search vectors: which objects a photo shows, and in what scene. Compared by dot product."""

from dataclasses import dataclass

import numpy as np


def unit(vector: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis; zero stays zero."""
    return vector / np.maximum(np.linalg.norm(vector, axis=-1, keepdims=True), 1e-12)


def stored_profile(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A stored photo's objects, (n_c + 1,), from its label scores and the labels' weights, (n_c,).

    Dividing by the root of the expected label count, not by the length, makes the dot product an
    expected overlap, so that sure labels outrank doubtful ones. The last entry takes up the slack
    to unit length, which the index's graph needs; queries leave it at zero.
    """
    profile = weights * scores / np.sqrt(max(weights**2 @ scores, 1))
    return np.append(profile, np.sqrt(max(1 - profile @ profile, 0)))


def query_profile(
    before: np.ndarray, after: np.ndarray, weights: np.ndarray, push: float
) -> np.ndarray:
    """The objects wanted, (n_c + 1,), from the scores before and after an edit.

    It goes `push` further along the edit, so that a removed label counts against a hit.
    """
    return np.append(unit(weights * (after + push * (after - before))), 0)


@dataclass(frozen=True, eq=False)
class SceneSpace:
    """Maps what an image says of its environments, (n_e,), to a short unit vector, (d,)."""

    centre: np.ndarray  # (n_e,)
    axes: np.ndarray  # (n_e, d)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return unit((rows - self.centre) @ self.axes)


def fit_scene_space(rows: np.ndarray, most_axes: int) -> SceneSpace:
    """Half-whitened PCA of `rows`, (n, n_e), without the axes that hold only rounding noise."""
    centre = rows.mean(axis=0)
    _, spread, axes = np.linalg.svd(rows - centre, full_matrices=False)
    kept = np.flatnonzero(spread > max(0.01 * spread[0], 1e-4 * np.sqrt(len(rows))))[:most_axes]
    return SceneSpace(centre, axes[kept].T / np.sqrt(spread[kept]))


def leaning(likeness: np.ndarray) -> np.ndarray:
    """How much a text asks for each label, (n_c,), from its cosine with their names, (n_c,).

    An embedding misses small objects that the labels find. A text that is near no label asks for
    none. The numbers were chosen on held-out training photos.
    """
    weights = np.exp(50 * (likeness.astype(np.float64) - 0.75))
    return 0.5 * weights / (1 + weights.sum())
