"""What both methods are fitted on, how they share the cores, and what they report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score
from threadpoolctl import ThreadpoolController

from codir.tabular.dataset.folding import fold_of_rows, folds_to_score, sample
from codir.tabular.results import Scores, Validation
from codir.tabular.settings import Settings

T = TypeVar("T")

SCORED_CELLS = 400_000  # held-out rows times classes, in one fold


@dataclass(frozen=True)
class Dataset:
    x: np.ndarray  # encoded by `columns.encode`
    y: np.ndarray  # from 0 to classes - 1
    classes: int
    categorical: np.ndarray
    settings: Settings
    jobs: int | None = -1

    def only(self, rows: np.ndarray) -> "Dataset":
        return replace(self, x=self.x[rows], y=self.y[rows])

    def held_out_folds(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """By fold, the rows to fit on and the rows to score. A fit needs two classes."""
        folds, seed = self.settings.inner_folds, self.settings.seed
        fold_of = fold_of_rows(len(self.y), folds, seed)
        found = {}
        for fold in range(folds_to_score(len(self.y), self.x.shape[1], self.classes, folds)):
            rest, held = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            if len(held) and len(np.unique(self.y[rest])) > 1:
                found[fold] = rest, sample(held, SCORED_CELLS // self.classes, seed)
        return found

    def boosting(self) -> dict[str, int]:
        """The parameters that all of a fit's boosted trees share."""
        return {"num_iterations": self.settings.n_estimators, "seed": self.settings.seed}

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """In threads, one to a core: the libraries underneath release the GIL."""
        with _thread_pools().limit(limits=1, user_api="blas"):
            return Parallel(self.jobs, require="sharedmem")(delayed(job)() for job in jobs)


@cache
def _thread_pools() -> ThreadpoolController:
    """Found once: the search can deadlock with a thread that loads a library meanwhile."""
    return ThreadpoolController()


@dataclass(frozen=True)
class HeldOut:
    """Probabilities for rows that the fit which predicted them did not see."""

    y: np.ndarray
    model: np.ndarray
    baseline: np.ndarray

    def validation(self, labels: Sequence[str]) -> Validation:
        model, baseline = (_score(self.y, p, labels) for p in (self.model, self.baseline))
        return Validation(row_count=len(self.y), model=model, baseline=baseline)


def widen(values: np.ndarray, present: np.ndarray, classes: int) -> np.ndarray:
    """Columns for the classes that a fold has, to columns for all; 0 for the others."""
    wide = np.zeros((len(values), classes))
    wide[:, present] = values
    return wide


def _score(y: np.ndarray, probabilities: np.ndarray, labels: Sequence[str]) -> Scores:
    right = probabilities.argmax(axis=1) == y
    present = np.unique(y)
    aucs = [roc_auc_score(y == c, probabilities[:, c]) for c in present if len(present) > 1]
    return Scores(
        accuracy=right.mean(),
        log_loss=-np.log(np.maximum(probabilities[np.arange(len(y)), y], 1e-15)).mean(),
        auc=float(np.mean(aucs)) if aucs else None,
        recall={labels[c]: right[y == c].mean() for c in present},
    )
