"""A photo's scene: the caption words that it would get, less those that name an object.

Pooling the patches that lie outside the objects keeps a scene less well than this.
"""

from dataclasses import dataclass

import numpy as np

from codir.method.vectors import unit

_RIDGE = 4.0
_PRIOR_SHARE = 0.5  # A word counts by how far its chance passes this share of its mean chance.
_SCORE_WEIGHT = 0.7  # How much the label scores say of the words, beside the two embeddings.


def observations(embeddings: np.ndarray, patches: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return a scene's features, (..., m): centred embedding, centred mean patch, and labels."""
    return np.concatenate([embeddings, patches, _SCORE_WEIGHT * scores], axis=-1)


@dataclass(frozen=True, eq=False)
class Scenes:
    """Maps a photo's features, (..., m), to a unit vector, (..., d)."""

    weights: np.ndarray  # (m, words)
    bias: np.ndarray  # (words,)
    axes: np.ndarray  # (words, d)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        # Photo by photo, since one matrix product would round by the size of the batch.
        words = (np.vecmat(features, self.weights) + self.bias).clip(min=0)
        return unit(np.vecmat(words, self.axes))


def fit_scenes(features: np.ndarray, words: np.ndarray, most_axes: int) -> Scenes:
    """Fit a ridge regression of `words`, (n, words), on `features`, (n, m), and its main axes."""
    centre, prior = features.mean(axis=0), words.mean(axis=0)
    rows = features - centre
    weights = np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(len(centre)), rows.T @ words)
    bias = (1 - _PRIOR_SHARE) * prior - centre @ weights
    found = (features @ weights + bias).clip(min=0)
    return Scenes(weights, bias, np.linalg.eigh(found.T @ found).eigenvectors[:, -most_axes:])
