"""Layer 1 of the paper (Algorithm 1): the clusters of one class, under a choice of metric."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from codir.tabular.dataset.arrays import Array, in_chunks
from codir.tabular.settings import Metric

MAX_ITERATIONS = 50


@dataclass(frozen=True)
class Distance:
    metric: Metric = "euclidean"
    minkowski_p: float = 3.0

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the distances along the last axis, broadcasting the others."""
        if self.metric == "jaccard":
            # MATLAB's, which the paper used: the share of non-zero coordinates that differ.
            # Nearly every pair of continuous rows is at 1.
            differing = (~np.isclose(a, b, rtol=1e-9, atol=1e-12)).sum(axis=-1)
            non_zero = ((np.abs(a) > 1e-12) | (np.abs(b) > 1e-12)).sum(axis=-1)
            return differing / np.maximum(non_zero, 1)
        if self.metric == "cosine":
            return np.square(_unit(a) - _unit(b)).sum(axis=-1) / 2
        order = {"euclidean": 2, "cityblock": 1, "minkowski": self.minkowski_p}[self.metric]
        return np.linalg.norm(a - b, ord=order, axis=-1)

    def pairwise(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the distance of each row from each other, (n, h), (m, h) -> (n, m)."""
        if self.metric == "jaccard":
            size = max(1, 2_000_000 // b.size)
            return in_chunks(lambda rows: self.between(rows[:, None], b), a, size)
        if self.metric == "cosine":
            return cdist(_unit(a), _unit(b), "sqeuclidean") / 2
        if self.metric == "minkowski":
            return cdist(a, b, "minkowski", p=self.minkowski_p)
        return cdist(a, b, self.metric)

    def centre(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows' median under city block, which it minimises, and else their mean."""
        return np.median(rows, axis=0) if self.metric == "cityblock" else rows.mean(axis=0)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-300)


@dataclass(frozen=True)
class Clusters:
    """One class's rows, clustered. The largest cluster comes first, and none is empty."""

    rows: Array  # (n, h)
    assignment: Array  # (n,)
    centroids: Array  # (k, h)
    means: Array  # (k, h)
    sizes: Array  # (k,)

    @property
    def mean(self) -> np.ndarray:
        return self.sizes @ self.means / len(self.rows)

    def members(self, cluster: int) -> np.ndarray:
        return self.rows[self.assignment == cluster]


def cluster(rows: np.ndarray, k: int, distance: Distance, seed: int) -> Clusters:
    """Run k-means (equation 1), with fewer than k clusters where there are fewer distinct rows.

    scikit-learn's is Euclidean only.
    """
    centroids = _spread_seeds(rows, k, distance, seed)
    assignment = np.full(len(rows), -1)
    for _ in range(MAX_ITERATIONS):
        nearest = distance.pairwise(rows, centroids).argmin(axis=1)
        if np.array_equal(nearest, assignment):
            break
        used, assignment = np.unique(nearest, return_inverse=True)
        centroids = np.stack([distance.centre(rows[assignment == a]) for a in range(len(used))])
    sizes = np.bincount(assignment)
    order = np.argsort(-sizes, kind="stable")
    means = np.stack([rows[assignment == a].mean(axis=0) for a in order])
    return Clusters(rows, np.argsort(order)[assignment], centroids[order], means, sizes[order])


def _spread_seeds(rows: np.ndarray, k: int, distance: Distance, seed: int) -> np.ndarray:
    """Draw k-means++ seeds: each by its squared distance from the seeds so far."""
    seeds: list[int] = []
    odds = np.ones(len(rows))
    for draw in np.random.default_rng(seed).random(k):
        total = np.cumsum(odds)
        if total[-1] == 0:
            break
        seeds.append(int(np.searchsorted(total, draw * total[-1], side="right")))
        from_seed = distance.between(rows, rows[seeds[-1]]) ** 2
        odds = from_seed if len(seeds) == 1 else np.minimum(odds, from_seed)
    return rows[seeds]
