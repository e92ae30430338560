"""A fitted table model: it reads new rows as it read its training rows, and predicts them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from codir.errors import InvalidInput, TooLarge
from codir.tabular.columns.encoding import Values, encode
from codir.tabular.columns.fields import ColumnReader, Field
from codir.tabular.dataset.dataset import HeldOut, widen
from codir.tabular.formats.table import Table, listing, quote
from codir.tabular.learners.boosting import Boosted
from codir.tabular.learners.classifier import Classifier
from codir.tabular.limits import MAX_PROBABILITIES
from codir.tabular.models import screening
from codir.tabular.models.answers import Answers
from codir.tabular.models.options import FitOptions
from codir.tabular.results import Validation


@dataclass(frozen=True)
class TableModel:
    target: str
    labels: tuple[str, ...]
    fields: tuple[Field, ...]
    classifier: Classifier
    left_out: tuple[str, ...]  # warnings about columns, which stay true as rows are added

    @property
    def header(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def options(self) -> FitOptions:
        return FitOptions(self.target, method=self.classifier.settings.method)

    def predict(self, table: Table, explain: bool = False) -> Answers:
        self._check_size(table)
        values, warnings = self.read(table)
        distances = self.classifier.distances(values) if explain else None
        probabilities = self.classifier.probabilities(values)
        return Answers(table, self.labels, probabilities, distances, warnings)

    def evaluate(self, table: Table) -> tuple[Validation, list[str]]:
        """Scores on labelled rows, beside those of a baseline fitted on this model's rows."""
        self._check_size(table)
        table, truth, warnings = screening.labelled(table, table.require(self.target, "the target"))
        values, notes = self.read(table)
        if new := sorted(set(truth) - set(self.labels)):
            notes.append(
                f"Labels never seen in training count as wrong: {listing(map(quote, new))}."
            )
        labels = [*self.labels, *new]
        screening.check_class_count(self.target, len(labels))

        rows = self.classifier.rows
        data = rows.dataset(self.classifier.settings)
        plain = Boosted.fit(data.x, data.y, data.categorical, **data.boosting())
        x, known = encode(rows.columns, values), np.arange(len(self.labels))
        found = (
            widen(m.probabilities(x), known, len(labels)) for m in (self.classifier.engine, plain)
        )
        return HeldOut(places(truth, labels), *found).validation(labels), warnings + notes

    def read(self, table: Table, learning: bool = False) -> tuple[list[Values], list[str]]:
        """The model's columns of `table`, and warnings. When `learning`, categories may be new."""
        reader, values = ColumnReader(table), []
        columns = self.classifier.rows.columns
        for field, column, header in zip(self.fields, columns, self._headers(table), strict=True):
            cells = reader.read(field, header)
            if field.type == "category":
                cells = reader.as_known(header, cells, column.levels, warn=not learning)
            values.append(cells)
        return values, reader.warnings

    def _headers(self, table: Table) -> list[str]:
        # A header that is another column's exact name cannot also stand in for this one.
        taken = {*self.header, self.target}
        found = {name: table.find(name) or "" for name in self.header}
        if lacking := [n for n, h in found.items() if h != n and (not h or h in taken)]:
            raise InvalidInput(
                f"{table.name} lacks columns that the model needs: "
                f"{listing(map(quote, lacking), 20)}. Add them; their cells may be empty. "
                f"It has {listing(map(quote, table.header), 20) or 'none'}."
            )
        return list(found.values())

    def _check_size(self, table: Table) -> None:
        if len(table) > (most := MAX_PROBABILITIES // len(self.labels)):
            raise TooLarge(
                f"This model predicts at most {most:,} rows at once. Send them in parts."
            )


def places(row_labels: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    place = {label: i for i, label in enumerate(labels)}
    return np.array([place[label] for label in row_labels])
