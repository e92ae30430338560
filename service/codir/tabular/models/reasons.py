"""Why a row got its answer: each column in turn takes training rows' values, and the model is
asked again. So the reasons are those of the very model that answered, whatever its learners."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from codir.errors import TooLarge
from codir.tabular.columns.encoding import Inputs
from codir.tabular.columns.terms import SLOTS
from codir.tabular.dataset.rows import Rows
from codir.tabular.learners.classifier import Classifier
from codir.tabular.learners.regressor import Regressor
from codir.tabular.limits import MAX_REASONS

COLUMNS_TRIED = 40  # the most important ones
BACKGROUND_ROWS = 8  # for each column
SHOWN = 5
BATCH = 2000  # changed rows at a time


@dataclass(frozen=True)
class Reasons:
    columns: np.ndarray  # (n, at most SHOWN) places, by the size of the effect
    effects: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Reasons":
        return Reasons(self.columns[rows], self.effects[rows])


def reasons_for(predictor: Classifier | Regressor, inputs: Inputs, answered: np.ndarray) -> Reasons:
    """Return each row's most influential columns, for the predictor's output at `answered`."""
    rows = predictor.rows
    tried = np.sort(np.argsort(-predictor.importance(), kind="stable")[:COLUMNS_TRIED])
    if len(inputs) > (most := MAX_REASONS // len(tried)):
        raise TooLarge(
            f"This model gives reasons for at most {most:,} rows at once. Send them in parts."
        )
    leading = [values for _, values in rows.first_encoded()]
    background = [_background(leading[place]) for place in tried]
    donors, shares = map(np.concatenate, zip(*background, strict=True))
    slot = np.repeat(np.arange(len(tried)), [len(own) for own, _ in background])

    effects = np.zeros((len(inputs), len(tried)))
    before = predictor.outputs(inputs)[np.arange(len(inputs)), answered]
    for start in range(0, len(inputs) * len(slot), BATCH):
        trials = np.arange(start, min(start + BATCH, len(inputs) * len(slot)))
        row, trial = np.divmod(trials, len(slot))
        changed = _swapped(rows, inputs[row], rows.inputs[donors[trial]], tried[slot[trial]])
        after = predictor.outputs(changed)[np.arange(len(row)), answered[row]]
        np.add.at(effects, (row, slot[trial]), shares[trial] * (before[row] - after))
    order = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :SHOWN]
    return Reasons(tried[order], np.take_along_axis(effects, order, axis=1))


def _background(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return training rows that represent a column's values, and the share that each has."""
    _, first, counts = np.unique(values, return_index=True, return_counts=True)
    if len(first) <= BACKGROUND_ROWS:
        return first, counts / len(values)
    quantiles = ((np.arange(BACKGROUND_ROWS) + 0.5) / BACKGROUND_ROWS * len(values)).astype(int)
    shares = np.full(BACKGROUND_ROWS, 1 / BACKGROUND_ROWS)
    return np.argsort(values, kind="stable")[quantiles], shares


def _swapped(rows: Rows, own: Inputs, donors: Inputs, places: np.ndarray) -> Inputs:
    """Return each row with its donor's value in the column at its index in `places`."""
    widths = [column.width for column in rows.columns]
    source, starts = np.repeat(np.arange(len(widths)), widths), np.cumsum([0, *widths])
    x = np.where(source == places[:, None], donors.x, own.x)
    for place, column in enumerate(rows.columns):
        for at, other in enumerate(column.since, starts[place + 1] - len(column.since)):
            x[:, at] = x[:, starts[place]] - x[:, starts[other]]
    if own.terms is None:
        return Inputs(x)
    texts = np.flatnonzero([column.terms for column in rows.columns])

    def part(terms: sparse.csr_array, swapped: bool) -> sparse.csr_array:
        terms, asked = terms.copy(), np.repeat(places, np.diff(terms.indptr))
        terms.data[(texts[terms.indices // (2 * SLOTS)] == asked) != swapped] = 0
        terms.eliminate_zeros()
        return terms

    return Inputs(x, part(own.terms, False) + part(donors.terms, True))
