"""From a labelled table to a model and its card."""

from dataclasses import dataclass, replace

import numpy as np

from codir.errors import InvalidInput
from codir.tabular.columns.encoding import Column
from codir.tabular.columns.fields import ColumnReader, Field, summary
from codir.tabular.dataset.dataset import HeldOut
from codir.tabular.dataset.rows import Rows
from codir.tabular.formats.table import Table, key, listing, quote
from codir.tabular.learners import paper
from codir.tabular.learners.classifier import Classifier
from codir.tabular.limits import check_shape
from codir.tabular.models import screening
from codir.tabular.models.model import TableModel, places
from codir.tabular.models.options import FitOptions
from codir.tabular.results import Inspection, Method, TableCard
from codir.tabular.settings import Settings

PREVIEW_ROWS = 10


def inspect(table: Table) -> Inspection:
    reader = ColumnReader(table)
    named = {name: cells for name, cells in zip(table.header, table.cells, strict=True) if name}
    columns = [summary(*reader.discover(name)) for name in named]
    rows = [
        {name: cells[row].as_py() for name, cells in named.items()}
        for row in range(min(PREVIEW_ROWS, len(table)))
    ]
    return Inspection(row_count=len(table), columns=columns, rows=rows, warnings=reader.warnings)


@dataclass(frozen=True)
class Fit:
    model: TableModel
    held_out: HeldOut | None
    notes: list[str]  # about the table that was just read

    def noting(self, notes: list[str]) -> "Fit":
        return replace(self, notes=self.notes + notes)

    def warnings(self) -> list[str]:
        model = self.model
        giveaways = screening.giveaway_warnings(model.classifier.rows, model.target)
        return [*giveaways, *model.left_out, *self.notes, *screening.class_warnings(self._counts())]

    def card(self, name: str) -> TableCard:
        model, classifier, held_out = self.model, self.model.classifier, self.held_out
        if classifier.settings.method == "paper":
            held_out = paper.hold_out(classifier.rows.dataset(classifier.settings))
        importance = zip(model.header, classifier.importance().tolist(), strict=True)
        return TableCard(
            name=name,
            method=classifier.settings.method,
            target=model.target,
            row_count=len(classifier.rows.y),
            columns=[summary(column, values) for column, values in classifier.rows.leading()],
            classes=list(model.labels),
            class_counts=self._counts(),
            validation=held_out.validation(model.labels) if held_out else None,
            importance=dict(sorted(importance, key=lambda pair: -pair[1])),
            warnings=self.warnings(),
        )

    def _counts(self) -> dict[str, int]:
        counts = np.bincount(self.model.classifier.rows.y).tolist()
        return dict(zip(self.model.labels, counts, strict=True))


@dataclass(frozen=True)
class Prepared:
    """A table, checked and encoded. A fit depends on nothing else."""

    method: Method
    target: str
    labels: tuple[str, ...]
    fields: tuple[Field, ...]
    rows: Rows
    left_out: tuple[str, ...]
    notes: list[str]

    @property
    def header(self) -> list[str]:
        return [field.name for field in self.fields]

    def fit(self) -> Fit:
        classifier, held_out = Classifier.fit(self.rows, Settings(self.method))
        model = TableModel(self.target, self.labels, self.fields, classifier, self.left_out)
        return Fit(model, held_out, self.notes)


def prepare(table: Table, options: FitOptions) -> Prepared:
    if options.target is None:
        raise InvalidInput(
            f"Name the column to predict as `target`. {table.name} has "
            f"{listing(map(quote, table.header), 50)}."
        )
    target = table.require(options.target, "the target")
    skipped = {target, *(table.require(name, "which was to be ignored") for name in options.ignore)}
    table, row_labels, notes = screening.labelled(table, target)
    notes += screening.check_target(table, target)
    reader = ColumnReader(table)
    # In the order of their names, so that the order in the file cannot change a prediction.
    names = sorted(set(table.header) - skipped - {""}, key=lambda name: (key(name), name))
    fields, values, left_out = [], [], []
    for field, cells in map(reader.discover, names):
        if reason := screening.why_useless(summary(field, cells), cells, alone=len(names) == 1):
            left_out.append(f"Column {quote(field.name)} was left out: {reason}.")
        else:
            fields.append(field)
            values.append(cells)
    if "" in table.header:
        left_out.append("A column with no header was left out. Give it a name to use it.")
    if not fields:
        advice = f"Add columns that say something about {quote(target)}."
        raise InvalidInput(
            " ".join([f"{table.name} has no column to learn from.", *left_out[:5], advice])
        )
    labels = tuple(sorted(set(row_labels)))
    rows = Rows.of([Column(f.name, f.type) for f in fields], values, places(row_labels, labels))
    method, notes = options.method or "blend", notes + reader.warnings
    return Prepared(method, target, labels, tuple(fields), rows, tuple(left_out), notes)


def add_rows(model: TableModel, table: Table, target: str | None = None) -> Fit:
    target = table.require(target or model.target, "the target")
    if target != model.target and target in map(table.find, model.header):
        raise InvalidInput(
            f"The model predicts {quote(model.target)} from {quote(target)}, so that cannot be "
            "the target. Name the column that holds the labels."
        )
    table, added, warnings = screening.labelled(table, target)
    old = model.classifier
    check_shape("The model", len(old.rows.y) + len(table), len(model.fields))
    labels = tuple(sorted({*model.labels, *added}))
    screening.check_class_count(model.target, len(labels))
    values, notes = model.read(table, learning=True)
    y = np.concatenate([places(model.labels, labels)[old.rows.y], places(added, labels)])
    classifier, held_out = Classifier.fit(old.rows.followed_by(values, y), old.settings, old.engine)
    return Fit(replace(model, labels=labels, classifier=classifier), held_out, warnings + notes)
