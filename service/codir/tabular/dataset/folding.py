"""Inner folding (section III-A), and the samples that bound the work on large tables."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

FEW_VALUES = 12  # a column of numbers with more is taken to be continuous
LEAST_GROUPS = 20  # so many sizes of groups have no common divisor by chance


def fold_of_rows(rows: int, folds: int, seed: int) -> np.ndarray:
    """Return the fold of each row: every run of `folds` rows is dealt out at random.

    Stratifying would make a row's fold, and so its features, depend on its label. Dealing by runs
    spreads a table that is sorted by class, and appending rows moves none of the earlier ones.
    """
    runs = np.random.default_rng(seed).random((-(-rows // folds), folds))
    return runs.argsort(axis=1).ravel()[:rows]


def equal_rows(x: np.ndarray) -> np.ndarray:
    """Return a code for each row, which equal rows share, counted from 0 in order of appearance."""
    groups = np.zeros(len(x), np.int64)
    for column in x.T:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        groups, distinct = pd.factorize(groups * len(values) + codes)
        if len(distinct) == len(x):
            break
    return groups


def repeat_groups(x: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """Return a code for each row, which its copies share, as `equal_rows` does.

    If the columns allow so few combinations that each must come five times, new rows will be
    repeats too, and no row is taken for a copy. A model that never saw a combination would then be
    scored, and its learners weighed, on a task that it does not have. That does not hold for a
    table that is there several times over, which shows in the groups' sizes.
    """
    groups = equal_rows(x)
    sizes = np.bincount(groups)
    is_multiplied = len(sizes) >= LEAST_GROUPS and np.gcd.reduce(sizes) > 1
    if len(sizes) == len(x) or is_multiplied or _combinations(x, categorical) > max(len(x) / 5, 4):
        return groups
    return np.arange(len(x))


def _combinations(x: np.ndarray, categorical: np.ndarray) -> float:
    """Return how many different rows the columns' values allow. A continuous one has no limit."""
    counts = np.array([len(pd.unique(column)) for column in x.T], float)
    return math.prod(np.where(categorical | (counts <= FEW_VALUES), counts, np.inf).tolist())


def folds_to_score(rows: int, columns: int, classes: int, folds: int, needed: int) -> int:
    """Return how many folds to hold out in turn. Each costs a fit, so costly tables get fewer.

    They hold at least `needed` rows between them, where the table has as many.
    """
    trees_per_round = classes if classes > 2 else 1
    # Roughly proportional to a fit's time: 2 million is a few seconds of one core.
    affordable = 2_000_000 // (rows * (trees_per_round + 2) * (columns + 15))
    return min(folds, max(affordable, -(-needed * folds // rows)))


def sample(rows: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """Return at most `limit` of `rows`, drawn at random and kept in order."""
    if len(rows) <= limit:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), limit, replace=False))]


def sample_by_class(y: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """Return the indices of at most `limit` rows. Large classes give up rows first."""
    by_size = sorted((np.flatnonzero(y == label) for label in np.unique(y)), key=len)
    kept = []
    for place, rows in enumerate(by_size):
        kept.append(sample(rows, max(1, limit // (len(by_size) - place)), seed))
        limit -= len(kept[-1])
    return np.sort(np.concatenate(kept))


def stack_classes(features: Sequence[np.ndarray | None]) -> np.ndarray:
    """Stack each class's features, (n, f), into (n, classes, f).

    A rare class may have no row in a fold. It then counts as far away as the farthest other.
    """
    present = [block for block in features if block is not None]
    farthest = np.max(present, axis=0) if len(present) < len(features) else present[0]
    return np.stack([farthest if block is None else block for block in features], axis=1)
