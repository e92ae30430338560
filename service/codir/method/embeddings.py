"""Centred embeddings: the backbone's own, less the mean of all photos, at unit length.

Labels describe only what they were trained on. An embedding describes anything.
"""

import numpy as np

from codir.method.vectors import unit

_RIDGE = 0.002  # For each photo, so that a rare label's row shrinks alike in a set of any size.
_CONFIDENCE_WEIGHT = 0.2


def centred(embeddings: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Return unit embeddings, (..., d), less their `centre` and at unit length again."""
    return unit(embeddings.astype(np.float32) - centre)


def fit_label_directions(scores: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
    """Return what each label adds to an embedding, (n_c, d), by ridge on `scores`, (n, n_c)."""
    penalty = _RIDGE * len(scores) * np.eye(scores.shape[1])
    return np.linalg.solve(scores.T @ scores + penalty, scores.T @ embeddings)


def explained(embedding: np.ndarray, objects: np.ndarray, expected: np.ndarray) -> float:
    """Return how well a photo's labels account for it, from about 0 to about 1.

    That is the cosine between its `embedding` and the one `expected` of its labels, and more if the
    scores of its `objects` are sure: a thing that has no label gets one doubtful label, or none.
    """
    return float(embedding @ unit(expected) + _CONFIDENCE_WEIGHT * min(objects @ objects, 2))
