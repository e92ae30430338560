"""A photo's look: the backbone's own embedding, less what all photos share, at unit length.

Labels describe only what they were trained on. The look describes anything.
"""

import numpy as np

from codir.method.vectors import unit

_RIDGE = 0.002  # For each photo, so that a rare label's row shrinks alike in a set of any size.
_SURE = 0.2


def centred(embeddings: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The looks, (..., d), of unit embeddings."""
    return unit(embeddings.astype(np.float32) - centre)


def fit_label_looks(scores: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """What each label adds to a look, (n_c, d): a ridge regression on `scores`, (n, n_c)."""
    penalty = _RIDGE * len(scores) * np.eye(scores.shape[1])
    return np.linalg.solve(scores.T @ scores + penalty, scores.T @ looks)


def explained(look: np.ndarray, objects: np.ndarray, expected: np.ndarray) -> float:
    """How well a photo's labels account for it, from about 0 to about 1.

    That is the cosine between its look and the one `expected` of its labels, and more if the scores
    of its `objects` are sure: a thing that has no label gets one doubtful label, or none.
    """
    return float(look @ unit(expected) + _SURE * min(objects @ objects, 2))
