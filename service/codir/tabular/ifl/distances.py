"""The blend's IFL features: how far a row lies from each class, and how much it would move it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from codir.tabular.dataset.arrays import Array, in_chunks, squared_distances
from codir.tabular.dataset.folding import sample, stack_classes
from codir.tabular.dataset.scaling import Scaler
from codir.tabular.ifl.clusters import Clusters, Distance, cluster
from codir.tabular.settings import Hyperparameters

MAX_COORDINATES = 256
NEIGHBOUR_ROWS = 16_000  # shared among the classes: exact neighbour search is quadratic
NEAR = 0.025  # added under a logarithm, so that a duplicate row is not infinitely close
TAIL = 10  # degrees of freedom of the Student density


@dataclass(frozen=True)
class MetricSpace:
    """The weighted coordinates in which distances are measured, shared by all classes.

    Adding rows keeps it, which is why one class's features never depend on a later class.
    """

    scaler: Scaler
    coordinates: Array
    weights: Array
    covariance: Array  # within classes, pooled
    k: int
    rows_per_class: int

    @classmethod
    def fit(
        cls, x: np.ndarray, y: np.ndarray, scaler: Scaler, importance: np.ndarray, k: int | None
    ) -> "MetricSpace":
        coordinates, weights = coordinate_weights(importance)
        residuals = scaler.scaled(x)[:, coordinates] * weights
        classes = np.unique(y)
        for label in classes:
            residuals[y == label] -= residuals[y == label].mean(axis=0)
        k = k or int(np.clip(round(np.sqrt(len(x) / 2) / 1.5), 1, 10))
        covariance = residuals.T @ residuals / len(x)
        return cls(scaler, coordinates, weights, covariance, k, NEIGHBOUR_ROWS // len(classes) + 1)

    def points(self, x: np.ndarray) -> np.ndarray:
        return self.scaler.scaled(x)[:, self.coordinates] * self.weights


def coordinate_weights(importance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the most important coordinates, and their weights, whose squares sum to 1."""
    coordinates = np.argsort(-importance, kind="stable")[:MAX_COORDINATES]
    kept = np.maximum(importance[coordinates], 1e-6)
    return coordinates, np.sqrt(kept / kept.sum())


@dataclass(frozen=True)
class Profile:
    """One class's clusters and covariance."""

    clusters: Clusters
    whitening: Array  # (h, h) the inverse Cholesky factor of its covariance

    @classmethod
    def fit(cls, x: np.ndarray, space: MetricSpace, seed: int) -> "Profile":
        points = space.points(sample(x, space.rows_per_class, seed))
        rows, h = points.shape
        residuals = points - points.mean(axis=0)
        # The pooled covariance counts as h rows, so that a small class borrows its shape.
        covariance = (residuals.T @ residuals + h * space.covariance) / (rows + h)
        covariance += np.eye(h) * (0.003 * np.trace(space.covariance) + 1e-6) / h
        whitening = solve_triangular(np.linalg.cholesky(covariance), np.eye(h), lower=True)
        return cls(cluster(points, space.k, Distance(), seed), whitening)

    def neighbours(self, points: np.ndarray) -> np.ndarray:
        """Return the distances to the 1st, 3rd and 10th nearest row of the class, (n, 3)."""
        squares = squared_distances(points, self.clusters.rows)
        ranks = np.minimum([0, 2, 9], squares.shape[1] - 1)
        squares.partition(ranks[-1], axis=1)
        return np.sqrt(np.sort(squares[:, : ranks[-1] + 1], axis=1)[:, ranks])

    def features(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Return log-distances from the class by name, each (n,). All grow as a row fits less."""
        h = points.shape[1]
        nearest, third, tenth = np.log(self.neighbours(points) + NEAR).T
        offsets = points - self.clusters.mean
        to_centroids = Distance().pairwise(points, self.clusters.centroids)
        centroid = to_centroids.min(axis=1)
        shift = centroid / (self.clusters.sizes[to_centroids.argmin(axis=1)] + 1)
        mahalanobis = np.square(offsets @ self.whitening.T).sum(axis=1)
        volume = -np.log(np.diag(self.whitening)).sum()
        return {
            "nearest": nearest,
            "third": third,
            "tenth": tenth,
            "mean": np.log(np.linalg.norm(offsets, axis=1) + NEAR),
            "centroid": np.log(centroid + NEAR),
            "shift": np.log(shift + NEAR),
            "mahalanobis": np.log(mahalanobis + 0.01) / 2,
            "density": ((h + TAIL) / 2 * np.log1p(mahalanobis / TAIL) + volume) / np.sqrt(h),
        }


@dataclass(frozen=True)
class Profiles:
    """The profiles of all classes, which give the blend's IFL features."""

    space: MetricSpace
    by_class: tuple[Profile | None, ...]
    names: tuple[str, ...]

    @classmethod
    def fit(
        cls,
        x: np.ndarray,
        y: np.ndarray,
        classes: int,
        space: MetricSpace,
        settings: Hyperparameters,
    ) -> "Profiles":
        by_class = tuple(
            Profile.fit(x[y == label], space, settings.seed) if label in y else None
            for label in range(classes)
        )
        return cls(space, by_class, settings.chosen_features)

    def features(self, x: np.ndarray) -> np.ndarray:
        """Return the chosen features of each row, (n, classes, features)."""
        if not self.names:
            return np.empty((len(x), len(self.by_class), 0))

        def chosen(profile: Profile, points: np.ndarray) -> np.ndarray:
            found = profile.features(points)
            return np.column_stack([found[name] for name in self.names])

        def measure(rows: np.ndarray) -> np.ndarray:
            points = self.space.points(rows)
            return stack_classes([chosen(p, points) if p else None for p in self.by_class])

        return in_chunks(measure, x)

    def distances(self, x: np.ndarray) -> np.ndarray:
        """Return the distance to each class's nearest row, (n, classes)."""

        def measure(rows: np.ndarray) -> np.ndarray:
            points = self.space.points(rows)
            return stack_classes([p.neighbours(points) if p else None for p in self.by_class])

        return in_chunks(measure, x)[:, :, 0]


def margins(features: np.ndarray) -> np.ndarray:
    """Return each class's features less the best other class's. Trees cannot subtract columns."""
    ordered = np.sort(features, axis=1)
    best, second = ordered[:, :1], ordered[:, 1:2]
    return features - np.where(features == best, second, best)
