"""Predictions for the rows of a table, as JSON or as CSV."""

import csv
import io
import re
from dataclasses import dataclass

import numpy as np
from pydantic_core import to_json

from codir.tabular.formats.table import Table
from codir.tabular.results import Prediction, Predictions

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_HARMLESS = re.compile(
    r"\s*[+-]?[$€£¥]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][+-]?\d+)? ?[%$€£¥]?\s*|\s*[=+@-]\s*"
)
BATCH = 5000  # rows held as Python objects at a time


@dataclass(frozen=True)
class Answers:
    table: Table
    labels: tuple[str, ...]
    probabilities: np.ndarray
    distances: np.ndarray | None
    warnings: list[str]

    @property
    def predictions(self) -> list[Prediction]:
        return Predictions.model_validate_json(self.json()).predictions

    def json(self) -> bytes:
        """In the shape of `results.Predictions`."""
        batches = [to_json(self._objects(rows))[1:-1] for rows in self._batches()]
        return b'{"predictions":[%b],"warnings":%b}' % (b",".join(batches), to_json(self.warnings))

    def csv(self) -> str:
        """The rows as they were sent, with the answers in further columns."""
        added = ["prediction", *(f"probability_{label}" for label in self.labels)]
        numbers = self.probabilities
        if self.distances is not None:
            added += [f"distance_{label}" for label in self.labels]
            numbers = np.hstack([numbers, self.distances])
        header = list(self.table.header)
        for name in added:
            while name in header:
                name += "_new"
            header.append(name)
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(map(inert, header))
        for rows in self._batches():
            sent = [map(inert, cells[rows].to_pylist()) for cells in self.table.cells]
            answers = numbers[rows].round(6).T.tolist()
            writer.writerows(zip(*sent, map(inert, self._best(rows)), *answers, strict=True))
        return text.getvalue()

    def _objects(self, rows: slice) -> list[dict[str, object]]:
        objects: list[dict[str, object]] = [{"label": label} for label in self._best(rows)]
        for name, values in ("probabilities", self.probabilities), ("distances", self.distances):
            if values is not None:
                for found, by_class in zip(objects, values[rows].tolist(), strict=True):
                    found[name] = dict(zip(self.labels, by_class, strict=True))
        return objects

    def _best(self, rows: slice) -> list[str]:
        return [self.labels[place] for place in self.probabilities[rows].argmax(axis=1)]

    def _batches(self) -> list[slice]:
        return [slice(start, start + BATCH) for start in range(0, len(self.table), BATCH)]


def inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell
