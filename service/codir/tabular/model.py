"""The use cases: inspect a table, fit a model on it, add rows, predict, and score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from codir.errors import InvalidInput, TooLarge
from codir.tabular import paper, screening
from codir.tabular.answers import Answers
from codir.tabular.boosting import Boosted
from codir.tabular.classifier import Classifier, Rows
from codir.tabular.columns import Column, Values, encode
from codir.tabular.fields import Field, Reader, summary
from codir.tabular.limits import MAX_PROBABILITIES, check_shape
from codir.tabular.results import Inspection, Method, TableCard, Validation
from codir.tabular.settings import Settings
from codir.tabular.table import Table, key, listing, quote
from codir.tabular.training import HeldOut, score, widen

PREVIEW_ROWS = 10


def inspect(table: Table) -> Inspection:
    reader = Reader(table)
    named = {name: cells for name, cells in zip(table.header, table.cells, strict=True) if name}
    columns = [summary(*reader.discover(name)) for name in named]
    rows = [
        {name: cells[row].as_py() for name, cells in named.items()}
        for row in range(min(PREVIEW_ROWS, len(table)))
    ]
    return Inspection(row_count=len(table), columns=columns, rows=rows, warnings=reader.warnings)


@dataclass(frozen=True)
class TableModel:
    target: str
    labels: tuple[str, ...]
    fields: tuple[Field, ...]
    classifier: Classifier
    left_out: tuple[str, ...]  # warnings about columns, which stay true as rows are added

    def predict(self, table: Table, explain: bool = False) -> Answers:
        if len(table) * len(self.labels) > MAX_PROBABILITIES:
            most = MAX_PROBABILITIES // len(self.labels)
            raise TooLarge(
                f"This model predicts at most {most:,} rows at once. Send them in parts."
            )
        values, warnings = self._read(table, note_unseen=True)
        distances = self.classifier.distances(values) if explain else None
        probabilities = self.classifier.probabilities(values)
        return Answers(table, self.labels, probabilities, distances, warnings)

    def evaluate(self, table: Table) -> tuple[Validation, list[str]]:
        """Scores on labelled rows, beside those of a baseline fitted on this model's rows."""
        table, truth, warnings = self._labelled(table)
        values, notes = self._read(table, note_unseen=True)
        rows, known = self.classifier.rows, np.arange(len(self.labels))
        task = rows.task(self.classifier.settings)
        baseline = Boosted.fit(task.x, task.y, task.categorical, **task.boosting())
        new = sorted(set(truth) - set(self.labels))
        if new:
            notes.append(
                f"Labels that the model never saw count as wrong: {listing(map(quote, new))}."
            )
        labels = [*self.labels, *new]
        screening.check_class_count(self.target, len(labels))
        found = (
            self.classifier.probabilities(values),
            baseline.probabilities(encode(rows.columns, values)),
        )
        held_out = HeldOut(_places(truth, labels), *(widen(p, known, len(labels)) for p in found))
        return _validation(held_out, labels), warnings + notes

    def add_rows(self, table: Table) -> "Fit":
        table, added, warnings = self._labelled(table)
        old = self.classifier
        check_shape("The model", len(old.rows.y) + len(table), len(self.fields))
        labels = tuple(sorted({*self.labels, *added}))
        screening.check_class_count(self.target, len(labels))
        values, notes = self._read(table, note_unseen=False)
        y = np.concatenate([_places(self.labels, labels)[old.rows.y], _places(added, labels)])
        rows = old.rows.followed_by(values, y)
        classifier, held_out = Classifier.fit(rows, old.settings, old.engine)
        model = TableModel(self.target, labels, self.fields, classifier, self.left_out)
        return Fit(model, held_out, warnings + notes)

    @property
    def header(self) -> list[str]:
        return [field.name for field in self.fields]

    def _labelled(self, table: Table) -> tuple[Table, list[str], list[str]]:
        return screening.labelled(table, table.require(self.target, "the model's target"))

    def _read(self, table: Table, note_unseen: bool) -> tuple[list[Values], list[str]]:
        # A header that is another column's exact name cannot also stand in for this one.
        exact = {*self.header, self.target}
        headers = [table.find(name) for name in self.header]
        lacking = [
            n
            for n, h in zip(self.header, headers, strict=True)
            if h != n and (h is None or h in exact)
        ]
        if lacking:
            raise InvalidInput(
                f"{table.name} lacks columns that the model needs: "
                f"{listing(map(quote, lacking), 20)}. Add them; their cells may be empty. "
                f"It has {listing(map(quote, table.header), 20) or 'none'}."
            )
        reader, values = Reader(table), []
        for field, column, header in zip(
            self.fields, self.classifier.rows.columns, headers, strict=True
        ):
            assert header is not None
            values.append(reader.read(field, header))
            if note_unseen and field.type == "category":
                reader.note_unseen(header, values[-1], column.levels)
        return values, reader.warnings


@dataclass(frozen=True)
class Fit:
    model: TableModel
    held_out: HeldOut | None
    notes: list[str]  # about the table that was just read

    def warnings(self) -> list[str]:
        model = self.model
        giveaways = screening.giveaway_warnings(model.classifier.rows, model.target)
        return [*giveaways, *model.left_out, *self.notes, *screening.class_warnings(self._counts())]

    def card(self, name: str) -> TableCard:
        model, classifier, held_out = self.model, self.model.classifier, self.held_out
        if classifier.settings.method == "paper":
            held_out = paper.hold_out(classifier.rows.task(classifier.settings))
        importance = zip(model.header, classifier.importance().tolist(), strict=True)
        return TableCard(
            name=name,
            method=classifier.settings.method,
            target=model.target,
            row_count=len(classifier.rows.y),
            columns=[summary(column, values) for column, values in classifier.rows.leading()],
            classes=list(model.labels),
            class_counts=self._counts(),
            validation=_validation(held_out, model.labels) if held_out else None,
            importance=dict(sorted(importance, key=lambda pair: -pair[1])),
            warnings=self.warnings(),
        )

    def _counts(self) -> dict[str, int]:
        counts = np.bincount(self.model.classifier.rows.y).tolist()
        return dict(zip(self.model.labels, counts, strict=True))


def fit(table: Table, target: str, ignore: Sequence[str] = (), method: Method = "blend") -> Fit:
    target = table.require(target, "the target")
    skipped = {target, *(table.require(name, "which was to be ignored") for name in ignore)}
    table, row_labels, warnings = screening.labelled(table, target)
    warnings += screening.check_target(table, target)
    reader = Reader(table)
    # In the order of their names, so that the order in the file cannot change a prediction.
    names = sorted(set(table.header) - skipped - {""}, key=lambda name: (key(name), name))
    fields, values, left_out = [], [], []
    for field, cells in map(reader.discover, names):
        if reason := screening.why_useless(summary(field, cells), cells):
            left_out.append(f"Column {quote(field.name)} was left out: {reason}.")
        else:
            fields.append(field)
            values.append(cells)
    if "" in table.header:
        left_out.append("A column with no header was left out. Give it a name to use it.")
    if not fields:
        raise InvalidInput(
            " ".join([f"{table.name} has no column to learn from.", *left_out[:5]])
            + f" Add columns that say something about {quote(target)}."
        )
    labels = tuple(sorted(set(row_labels)))
    columns = [Column(field.name, field.type) for field in fields]
    rows = Rows.of(columns, values, _places(row_labels, labels))
    classifier, held_out = Classifier.fit(rows, Settings(method))
    model = TableModel(target, labels, tuple(fields), classifier, tuple(left_out))
    return Fit(model, held_out, warnings + reader.warnings)


def _places(row_labels: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    place = {label: i for i, label in enumerate(labels)}
    return np.array([place[label] for label in row_labels])


def _validation(held_out: HeldOut, labels: Sequence[str]) -> Validation:
    return Validation(
        rows=len(held_out.y),
        model=score(held_out.y, held_out.model, labels),
        baseline=score(held_out.y, held_out.baseline, labels),
    )
