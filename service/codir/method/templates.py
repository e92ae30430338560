"""Environment means, class templates and their thresholds (sections 3.0.2 and 3.0.3)."""

from collections.abc import Iterable

import numpy as np

# With fewer examples than this, the best threshold for a class is mostly chance.
_FEW_EXAMPLES = 10


def fit_templates(
    batches: Iterable[tuple[np.ndarray, ...]],
) -> tuple[np.ndarray, np.ndarray]:
    """Return the environment means E and the templates T = E - (class means), both (rows, n_e).

    Each batch holds the critics (n, rows, n_e), the class mask (n, rows) and the environment
    mask (n, n_e). A mean is weighted by its mask, and is zero where no image has any weight.
    """
    environment_sum = environment_weight = class_sum = class_weight = np.zeros(())
    for critics, classes, environments in batches:
        environment_sum = environment_sum + np.einsum("nij,nj->ij", critics, environments)
        environment_weight = environment_weight + environments.sum(axis=0)
        class_sum = class_sum + np.einsum("nij,ni->ij", critics, classes)
        class_weight = class_weight + classes.sum(axis=0)[:, None]
    means = environment_sum / np.maximum(environment_weight, 1)
    templates = means - class_sum / np.maximum(class_weight, 1)
    return means.astype(np.float32), templates.astype(np.float32)


def row_cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the cosine of each row of `a` with that of `b`: (..., rows, n_e) to (..., rows)."""
    lengths = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return (a * b).sum(axis=-1) / np.maximum(lengths, 1e-12)


def best_threshold(scores: np.ndarray, truth: np.ndarray) -> float:
    """Return the t for which `scores > t` has the best F1, halfway between two scores."""
    order = np.argsort(-scores)
    ranked = scores[order].astype(np.float64)
    below = np.append(ranked[1:], ranked[-1] - 1e-3)
    f1 = 2 * truth[order].cumsum() / (np.arange(1, len(order) + 1) + truth.sum())
    best = np.argmax(np.where(ranked > below, f1, -1))  # No threshold can split equal scores.
    return float((ranked[best] + below[best]) / 2)


def fit_thresholds(cosines: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return the thresholds t, (n_c,), from template cosines and true labels, both (n, n_c).

    A rare class may tag at most twice as many images as it has. Without that guard, its one
    hard example drags the threshold down until nearly every image passes.
    """
    thresholds = []
    for scores, present in zip(cosines.T, truth.T, strict=True):
        threshold, count = best_threshold(scores, present), int(present.sum())
        if count < _FEW_EXAMPLES and 2 * count < len(scores):
            threshold = max(threshold, np.sort(scores)[-2 * count - 1])
        thresholds.append(threshold)
    return np.array(thresholds, np.float32)
