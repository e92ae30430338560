"""A photo's look: the backbone's own embedding, less what all photos share, at unit length.

Labels describe only what they were trained on. The look describes anything.
"""

import numpy as np

from codir.method.vectors import unit

_RIDGE = 0.002  # For each photo, so that a rare label's row shrinks alike in a set of any size.


def centred(embeddings: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The looks, (..., d), of unit embeddings."""
    return unit(embeddings.astype(np.float32) - centre)


def fit_label_looks(scores: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """What each label adds to a look, (n_c, d): a ridge regression on `scores`, (n, n_c)."""
    penalty = _RIDGE * len(scores) * np.eye(scores.shape[1])
    return np.linalg.solve(scores.T @ scores + penalty, scores.T @ looks)


def explained(look: np.ndarray, scores: np.ndarray, label_looks: np.ndarray) -> float:
    """The cosine between a look and the one that the photo's label scores lead one to expect."""
    return float(look @ unit(scores @ label_looks))
