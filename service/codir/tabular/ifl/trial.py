"""Layers 2 and 3 of the paper: put rows into a class on trial, and measure what changes."""

from dataclasses import dataclass

import numpy as np

from codir.tabular.ifl.clusters import Clusters, Distance, cluster
from codir.tabular.settings import Hyperparameters

PER_CLUSTER = ("1.2", "1.3", "2.2", "2.3", "2.4")


@dataclass(frozen=True)
class Trial:
    """A class's clusters after each of n rows has joined it alone."""

    centroids: np.ndarray  # (n, k, h)
    means: np.ndarray  # (n, k, h)
    sizes: np.ndarray  # (n, k)
    neighbour: np.ndarray  # (n,) distance to the closest instance of the cluster that was joined


def join_nearest(x: np.ndarray, before: Clusters, settings: Hyperparameters) -> Trial:
    """Add each row to its nearest cluster: the first strategy (Algorithm 2), in closed form."""
    layer_1, layer_2, layer_3 = layers(settings)
    joined = layer_2.pairwise(x, before.centroids).argmin(axis=1)
    centroids = np.tile(before.centroids, (len(x), 1, 1))
    means = np.tile(before.means, (len(x), 1, 1))
    sizes = np.tile(before.sizes, (len(x), 1))
    neighbour = np.zeros(len(x))
    for a in np.unique(joined):
        rows, members = joined == a, before.members(a)
        sizes[rows, a] += 1
        means[rows, a] += (x[rows] - before.means[a]) / (len(members) + 1)
        by_median = layer_1.metric == "cityblock"
        centroids[rows, a] = median_with(x[rows], members) if by_median else means[rows, a]
        if "1.0" in settings.chosen_features:  # the only feature of quadratic cost
            neighbour[rows] = layer_3.pairwise(x[rows], members).min(axis=1)
    return Trial(centroids, means, sizes, neighbour)


def median_with(x: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Return the median of `members` (m, h) and one row, for each row of `x` (n, h)."""
    edge = np.full((1, members.shape[1]), np.inf)
    ordered = np.concatenate([-edge, np.sort(members, axis=0), edge])
    # With x inserted, the value at place i is x held between the old values at i - 1 and i.
    middle = len(members) // 2, (len(members) + 1) // 2
    return np.mean([np.clip(x, ordered[i], ordered[i + 1]) for i in middle], axis=0)


def cluster_again(x: np.ndarray, before: Clusters, settings: Hyperparameters) -> Trial:
    """Cluster the class anew with each row: the second strategy, at one k-means a row."""
    _, layer_2, layer_3 = layers(settings)
    k = len(before.sizes)
    outcomes = []
    for row in x:
        after = cluster(np.vstack([before.rows, row]), k, layer_2, settings.seed)
        others = after.members(after.assignment[-1])[:-1]
        # A row that forms a cluster of its own has its closest instance elsewhere in the class.
        neighbour = layer_3.between(row, others if len(others) else before.rows).min()
        slots = _slots(k, len(after.sizes))
        outcomes.append((after.centroids[slots], after.means[slots], after.sizes[slots], neighbour))
    return Trial(*map(np.array, zip(*outcomes, strict=True)))


def features(x: np.ndarray, before: Clusters, k: int, settings: Hyperparameters) -> np.ndarray:
    """Return Algorithm 3's features for one class, (n, h) -> (n, f), as in `feature_names`."""
    strategy = join_nearest if settings.strategy == "nearest" else cluster_again
    after = strategy(x, before, settings)
    distance = layers(settings)[2].between
    size = len(before.rows)
    mean_after = before.mean + (x - before.mean) / (size + 1)
    formulas = {
        "1.0": lambda: after.neighbour,
        "1.1": lambda: distance(x, mean_after),
        "1.2": lambda: distance(x[:, None], after.centroids),
        "1.3": lambda: distance(x[:, None], after.means),
        "2.1": lambda: distance(before.mean, mean_after),
        "2.2": lambda: distance(before.centroids, after.centroids),
        # Confidences are scalars, which cosine and Jaccard cannot tell apart.
        "2.3": lambda: np.abs(before.sizes / size - after.sizes / (size + 1)),
        "2.4": lambda: distance(before.means, after.means),
    }
    slots = _slots(k, len(before.sizes))
    blocks = [
        formulas[name]()[:, slots] if name in PER_CLUSTER else formulas[name]()[:, None]
        for name in settings.chosen_features
    ]
    return np.hstack([np.empty((len(x), 0)), *blocks])


def feature_names(k: int, settings: Hyperparameters) -> list[str]:
    return [
        f"{name}_{a + 1}" if name in PER_CLUSTER else name
        for name in settings.chosen_features
        for a in range(k if name in PER_CLUSTER else 1)
    ]


def layers(settings: Hyperparameters) -> list[Distance]:
    """Return the distances of layers 1, 2 and 3."""
    return [Distance(metric, settings.minkowski_p) for metric in settings.metrics]


def _slots(k: int, found: int) -> np.ndarray:
    """Return k cluster indices. A class that has fewer repeats its last, to fill the columns."""
    return np.minimum(np.arange(k), found - 1)
