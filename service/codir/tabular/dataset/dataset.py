"""What a learner is fitted on, which rows are held out, and how fits share the cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse
from threadpoolctl import ThreadpoolController

from codir.tabular.columns.encoding import Inputs
from codir.tabular.dataset.folding import fold_of_rows, folds_to_score, repeat_groups, sample
from codir.tabular.dataset.splits import Folds, Split
from codir.tabular.settings import Hyperparameters

T = TypeVar("T")

SCORED_CELLS = 400_000  # held-out rows times classes, in one fold


@dataclass(frozen=True)
class Dataset:
    """The encoded training rows, with the hyperparameters and the threads of one fit."""

    x: np.ndarray  # encoded by `encoding.encode`
    y: np.ndarray  # from 0 to classes - 1, or floats to regress
    classes: int  # 0 for a regression
    categorical: np.ndarray
    settings: Hyperparameters
    jobs: int | None = -1
    terms: sparse.csr_array | None = None
    split: Split | None = None  # None: folds are random
    quantities: np.ndarray | None = None  # the columns that may have a trend; None: all numbers

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.x, self.terms)

    def subset(self, rows: np.ndarray) -> "Dataset":
        inputs, split = self.inputs[rows], self.split and self.split.subset(rows)
        return replace(self, x=inputs.x, y=self.y[rows], terms=inputs.terms, split=split)

    @cached_property
    def repeats(self) -> np.ndarray:
        return repeat_groups(self.x, self.categorical)

    def inner_folds(self) -> np.ndarray:
        """Return each row's random fold, which its repeats share."""
        return _fold_of(self.repeats, self.settings.inner_folds, self.settings.seed)

    def held_out_folds(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """Return the training and test rows of each fold whose training targets differ."""
        rows, count, seed = len(self.y), self.settings.inner_folds, self.settings.seed
        folds = self.split.folds(count) if self.split else _as_folds(self.inner_folds(), count)
        # A row's repeat may lie in another group.
        folds = [(a[~np.isin(self.repeats[a], self.repeats[b])], b) for a, b in folds]
        affordable = folds_to_score(rows, self.x.shape[1], self.classes, count, self._needed())
        return {
            fold: (rest, sample(held, SCORED_CELLS // max(self.classes, 2), seed))
            for fold, (rest, held) in enumerate(folds[:affordable])
            if len(held) and len(np.unique(self.y[rest])) > 1
        }

    def folds_within(self, rows: np.ndarray) -> Folds:
        """Return folds of the same kind that test each of `rows` once, as indices into `rows`."""
        if self.split:
            return self.split.subset(rows).folds(5, past=0)
        return _as_folds(_fold_of(self.repeats[rows], 5, self.settings.seed), 5)

    def _needed(self) -> int:
        """Return how many rows to hold out. Intervals and rare classes need more."""
        if not self.classes:
            return 2000
        if self.classes == 2 and (share := np.bincount(self.y).min() / len(self.y)) < 0.1:
            return round(200 / max(share, 1e-9))
        return 800 if self.split else 400

    def boosting(self) -> dict[str, int]:
        """Return the LightGBM parameters that all of a fit's boosted trees share."""
        return {"num_iterations": self.settings.n_estimators, "seed": self.settings.seed}

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Run the jobs in threads, one to a core: the libraries underneath release the GIL."""
        with _thread_pools().limit(limits=1, user_api="blas"):
            return Parallel(self.jobs, require="sharedmem")(delayed(job)() for job in jobs)


def _fold_of(groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    codes, distinct = pd.factorize(groups)
    return fold_of_rows(len(distinct), count, seed)[codes]


def _as_folds(fold_of: np.ndarray, count: int) -> Folds:
    return [(np.flatnonzero(fold_of != n), np.flatnonzero(fold_of == n)) for n in range(count)]


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the native thread pools, once: the search can deadlock with a library's loading."""
    return ThreadpoolController()


@dataclass(frozen=True)
class HeldOut:
    """Probabilities or estimates for rows that the fit which predicted them did not see."""

    y: np.ndarray
    model: np.ndarray
    baseline: np.ndarray
    repeats: np.ndarray | None = None  # a code that a row shares with its copies; None: its own


def pad_classes(values: np.ndarray, present: np.ndarray, classes: int) -> np.ndarray:
    """Widen columns for the `present` classes to columns for all, with 0 for the others."""
    wide = np.zeros((len(values), classes))
    wide[:, present] = values
    return wide
