"""What a regression does beyond the training range, where trees and kernels go flat.

The learners answer for the nearest values within the range. A piecewise linear model then adds the
trend at that edge, as far as the training rows make it plain, and says how doubtful that is.
"""

from dataclasses import dataclass

import numpy as np

from codir.tabular.dataset.arrays import Array
from codir.tabular.dataset.scaling import Scaler

MAX_COLUMNS = 32  # of quantities, and as many other coordinates: the most important ones
BEND_PRIOR = 0.3  # how much a slope may change at a quartile, in standard units
PLAIN = 2.0  # standard errors. A smaller trend or bend is not followed
TREND_DOUBT = 0.4  # the share of a trend that the interval gains, beside the slopes' own error


@dataclass(frozen=True)
class Trend:
    """The slopes of a standardised target at both ends of each important quantity."""

    columns: Array  # (q,) of the encoded matrix
    low: Array  # (q,)
    high: Array  # (q,)
    spread: Array  # (q,)
    importance: Array  # (q,)
    slopes: Array  # (2q,) below the range, then above it, for each spread
    covariance: Array  # (2q, 2q) of the slopes

    @classmethod
    def fit(
        cls,
        x: np.ndarray,
        y: np.ndarray,
        sampled: np.ndarray,
        quantities: np.ndarray,
        scaler: Scaler,
        importance: np.ndarray,
    ) -> "Trend":
        """Take the ranges from all encoded rows `x`, and the slopes from the rows `sampled`.

        `importance` is by coordinate of the `scaler`'s points.
        """
        ranked = np.argsort(-importance, kind="stable")
        is_number = ranked < len(scaler.numbers)
        measured = is_number & (quantities & ~np.isnan(x).all(axis=0))[scaler.sources[ranked]]
        own, others = ranked[measured][:MAX_COLUMNS], ranked[~measured][:MAX_COLUMNS]
        points, q = scaler.scaled(x[sampled]), len(own)
        z = np.clip(np.sinh(points[:, own]), -6, 6)
        first, third = np.percentile(z, [25, 75], axis=0).reshape(2, q)
        bends = np.minimum(z - first, 0), np.maximum(z - third, 0)
        design = np.column_stack([z, *bends, points[:, others], np.ones(len(z))])
        prior = np.repeat([1, BEND_PRIOR, 1], [q, 2 * q, len(others) + 1])
        weights, covariance = _bayesian_ridge(design, y[sampled], prior)
        # A bend that may be noise would tilt a straight trend, so it is dropped.
        plain = np.abs(weights) > PLAIN * np.sqrt(np.diag(covariance))
        prior[q : 3 * q] = np.where(plain, prior, 1e-6)[q : 3 * q]
        weights, covariance = _bayesian_ridge(design, y[sampled], prior)

        # The slope at an edge is a column's own, plus its bend on that side.
        edges = np.hstack([np.tile(np.eye(q), (2, 1)), np.eye(2 * q, len(prior) - q)])
        columns = scaler.numbers[own]
        return cls(
            columns=columns,
            low=np.nanmin(x[:, columns], axis=0),
            high=np.nanmax(x[:, columns], axis=0),
            spread=scaler.spread[own],
            importance=importance[own],
            slopes=edges @ weights,
            covariance=edges @ covariance @ edges.T,
        )

    def within_range(self, x: np.ndarray) -> np.ndarray:
        """Return `x` with each quantity held within its training range."""
        held = x.copy()
        held[:, self.columns] = np.clip(x[:, self.columns], self.low, self.high)
        return held

    def beyond_range(self, x: np.ndarray) -> np.ndarray:
        """Return each row's trend, that trend's 90% error, and its distance from the range, (n, 3).

        The distance is in spreads of the columns, weighted by their importance.
        """
        excess = np.nan_to_num((x - self.within_range(x))[:, self.columns]) / self.spread
        sides = np.hstack([np.minimum(excess, 0), np.maximum(excess, 0)])
        trend = sides @ self.slopes
        variance = np.maximum((sides @ self.covariance * sides).sum(axis=1), 0)
        followed = trend * np.maximum(1 - PLAIN**2 * variance / (trend**2 + 1e-30), 0)
        distance = np.square(excess) @ self.importance
        doubt = 1.645**2 * variance + (TREND_DOUBT * trend) ** 2
        return np.column_stack([followed, np.sqrt(doubt), np.sqrt(distance)])


def _bayesian_ridge(
    design: np.ndarray, y: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior mean and covariance of weights whose standard deviations are `prior`."""
    gram, noise = design.T @ design, 1.0
    for _ in range(8):  # the noise and the fit depend on each other
        inverse = np.linalg.inv(gram + np.diag(noise / prior**2))
        weights = inverse @ (design.T @ y)
        freedom = max(len(y) - np.trace(inverse @ gram), 1)
        noise = np.square(design @ weights - y).sum() / freedom + 1e-6
    return weights, noise * inverse
