"""The encoded matrix to points that distances can be measured between. No label is used."""

from dataclasses import dataclass

import numpy as np

from codir.tabular.dataset.arrays import Array
from codir.tabular.dataset.folding import sample

SAMPLED_ROWS = 20_000
MAX_LEVELS = 50  # of one column; fewer when that would give more than MAX_FLAGS in all
MAX_FLAGS = 2000


@dataclass(frozen=True)
class Scaler:
    """Imputes, one-hot encodes and standardises the encoded matrix."""

    numbers: Array  # the columns that hold numbers
    median: Array
    centre: Array
    spread: Array
    flag_columns: Array  # one flag for each common category, and for each column with gaps
    flag_codes: Array  # -1 flags a missing value

    @classmethod
    def fit(cls, x: np.ndarray, categorical: np.ndarray) -> "Scaler":
        x = sample(x, SAMPLED_ROWS, seed=0)
        missing = np.isnan(x)
        numbers = np.flatnonzero(~categorical)
        values = np.where(missing.all(axis=0), 0, x)[:, numbers]
        median, centre, spread = np.zeros((3, len(numbers)))
        for place, column in enumerate(values.T):
            known = column[~np.isnan(column)]
            # One mistyped value must not flatten the rest of its column.
            tamed = np.clip(known, *np.percentile(known, [0.5, 99.5], method="nearest"))
            varying = tamed if np.ptp(tamed) else known
            median[place], centre[place] = np.median(known), varying.mean()
            spread[place] = max(varying.std(), 1e-30) if np.ptp(varying) else 1

        flags = [(column, -1) for column in np.flatnonzero(missing.any(axis=0))]
        levels = np.clip(MAX_FLAGS // max(1, categorical.sum()), 4, MAX_LEVELS)
        for column in np.flatnonzero(categorical):
            counts = np.bincount(x[~missing[:, column], column].astype(int))
            flags += [(column, code) for code in np.argsort(-counts, kind="stable")[:levels]]
        flag_columns, flag_codes = np.array(flags, dtype=int).reshape(-1, 2).T
        return cls(numbers, median, centre, spread, flag_columns, flag_codes)

    @property
    def sources(self) -> np.ndarray:
        """The encoded column that each coordinate of a point came from."""
        return np.concatenate([self.numbers, self.flag_columns])

    def filled(self, x: np.ndarray) -> np.ndarray:
        """Return `x` with medians for gaps and one-hot categories, in the table's own units."""
        numbers, flagged = x[:, self.numbers], x[:, self.flag_columns]
        flags = np.where(self.flag_codes < 0, np.isnan(flagged), flagged == self.flag_codes)
        return np.hstack([np.where(np.isnan(numbers), self.median, numbers), flags])

    def scaled(self, x: np.ndarray) -> np.ndarray:
        """Return `filled(x)`, standardised, with asinh to pull in long tails."""
        points = self.filled(x)
        numbers = points[:, : len(self.numbers)]
        numbers[:] = np.arcsinh((numbers - self.centre) / self.spread)
        return points
