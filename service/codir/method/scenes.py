"""A photo's scene: the caption words that it would get, less those that name an object.

Pooling the patches that lie outside the objects keeps a scene less well than this.
"""

from dataclasses import dataclass

import numpy as np

from codir.method.vectors import unit

_RIDGE = 4.0
_USUAL = 0.5  # A word counts by how far its chance passes this share of its mean chance.
_SCORES = 0.7  # How much the label scores say of the words, beside the two embeddings.


def observations(looks: np.ndarray, patches: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """What a scene is read from, (..., m): the look, the centred mean patch and the labels."""
    return np.concatenate([looks, patches, _SCORES * scores], axis=-1)


@dataclass(frozen=True, eq=False)
class Scenes:
    """Maps what is seen in a photo, (..., m), to a unit vector, (..., d)."""

    weights: np.ndarray  # (m, words)
    bias: np.ndarray  # (words,)
    axes: np.ndarray  # (words, d)

    def __call__(self, seen: np.ndarray) -> np.ndarray:
        return unit((seen @ self.weights + self.bias).clip(min=0) @ self.axes)


def fit_scenes(seen: np.ndarray, words: np.ndarray, most_axes: int) -> Scenes:
    """A ridge regression of `words`, (n, words), on `seen`, (n, m), and its leading axes."""
    centre, usual = seen.mean(axis=0), words.mean(axis=0)
    rows = seen - centre
    weights = np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(len(centre)), rows.T @ words)
    bias = (1 - _USUAL) * usual - centre @ weights
    found = (seen @ weights + bias).clip(min=0)
    return Scenes(weights, bias, np.linalg.eigh(found.T @ found).eigenvectors[:, -most_axes:])
