"""Kernel ridge regression that learns its own metric.

This is the recursive feature machine of Radhakrishnan, Beaglehole, Pandit and Belkin: fit, then
stretch the space along the directions in which the fit changes, and fit again. It finds the
smooth, oblique boundaries that trees can only approach in steps.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from codir.tabular.dataset.arrays import Array, squared_distances

BANDWIDTH = 2.0  # in typical distances between two rows
RIDGE = 0.02
STRETCHES = 2
GRADIENTS = 3000  # rows times classes that the directions are estimated from


@dataclass(frozen=True)
class Kernel:
    stretch: Array  # (h, h)
    anchors: Array  # (m, h) the training rows, stretched
    weights: Array  # (m, classes)
    prior: Array  # (classes,)

    @classmethod
    def fit(cls, points: np.ndarray, y: np.ndarray) -> "Kernel":
        targets = y[:, None] if y.dtype.kind == "f" else np.eye(y.max() + 1)[y]
        prior = targets.mean(axis=0)
        stretch = np.eye(points.shape[1])
        for step in range(STRETCHES + 1):
            typical = np.sqrt(2 * (points @ stretch).var(axis=0).sum())
            stretch /= BANDWIDTH * (typical if typical > 1e-9 else 1)
            anchors = points @ stretch
            # Single precision halves the time; centring keeps its error far below the ridge.
            centred = (anchors - anchors.mean(axis=0)).astype(np.float32)
            distances = np.sqrt(squared_distances(centred, centred))
            np.fill_diagonal(distances, 0)
            weights = _solve(np.exp(-distances), (targets - prior).astype(np.float32))
            if step < STRETCHES:
                stretch = stretch @ _directions(centred, distances, weights)
        return cls(stretch, anchors, weights.astype(float), prior)

    def scores(self, points: np.ndarray) -> np.ndarray:
        """Return (n, classes) scores, 1 for a row's class and 0 for others, or (n, 1) values."""
        distances = np.sqrt(squared_distances(points @ self.stretch, self.anchors))
        return np.exp(-distances) @ self.weights + self.prior


def _solve(kernel: np.ndarray, targets: np.ndarray) -> np.ndarray:
    kernel[np.diag_indices_from(kernel)] += RIDGE
    try:
        return cho_solve(cho_factor(kernel.T, check_finite=False), targets)
    except np.linalg.LinAlgError:  # rounding among many near-equal rows can outweigh the ridge
        return np.linalg.solve(kernel, targets)


def _directions(anchors: np.ndarray, distances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the fourth root of the fit's average gradient outer product, (h, h)."""
    weights = weights[:, :1] if weights.shape[1] == 2 else weights
    probes = slice(None, None, max(1, len(anchors) // min(500, GRADIENTS // weights.shape[1])))
    near = distances[probes]
    slope = np.exp(-near) / np.where(near > 5e-3, near, np.inf)  # the kernel has a cusp at 0
    product = np.zeros((anchors.shape[1],) * 2)
    for class_weights in weights.T:
        pull = slope * class_weights
        gradients = pull @ anchors - pull.sum(axis=1, keepdims=True) * anchors[probes]
        product += gradients.T @ gradients
    values, vectors = np.linalg.eigh(product)
    if values[-1] <= 0:
        return np.eye(len(values))
    return vectors * np.maximum(values / values[-1], 0) ** 0.25
