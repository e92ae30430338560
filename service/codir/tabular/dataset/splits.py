"""Which rows are held out together, so that a score holds for the rows that will really come."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.model_selection import GroupKFold

from codir.tabular.dataset.arrays import Array

Folds = list[tuple[np.ndarray, np.ndarray]]  # the rows to fit on, and the rows to score


@dataclass(frozen=True)
class Split:
    """A grouped or time-ordered cross-validation."""

    kind: Literal["group", "time"]
    keys: Array  # by row: its group's code, or its moment

    def subset(self, rows: np.ndarray) -> "Split":
        return Split(self.kind, self.keys[rows])

    def folds(self, count: int, past: float = 0.5) -> Folds:
        """Return folds that keep each group whole, or that train on earlier rows, latest first.

        `past` is the share of rows that is too early to be scored.
        """
        if self.kind == "group":
            count = min(count, len(np.unique(self.keys)))
            if count < 2:
                return [(np.arange(0), np.arange(len(self.keys)))]
            return list(GroupKFold(count).split(self.keys, groups=self.keys))
        starts = np.quantile(self.keys, np.linspace(past, 1, count + 1)[:-1], method="higher")
        if past and starts[-1] == self.keys.min() < self.keys.max():
            starts = self.keys[self.keys > starts[-1]].min(keepdims=True)
        edges = [*np.unique(starts), np.inf]
        return [
            (np.flatnonzero(self.keys < a), np.flatnonzero((a <= self.keys) & (self.keys < b)))
            for a, b in zip(edges[-2::-1], edges[:0:-1], strict=True)
        ]
