"""From a labelled table to a model and its card."""

from dataclasses import dataclass, replace

import numpy as np

from codir.errors import InvalidInput
from codir.tabular.columns.encoding import Column, Values
from codir.tabular.columns.fields import ColumnReader, Field, summary
from codir.tabular.dataset.dataset import HeldOut
from codir.tabular.dataset.rows import Rows
from codir.tabular.formats.table import Table, key, listing, quote
from codir.tabular.learners import paper
from codir.tabular.learners.classifier import Classifier
from codir.tabular.learners.regressor import Regressor
from codir.tabular.limits import check_shape
from codir.tabular.models import scores, screening, targets
from codir.tabular.models.holding_out import SplitColumn
from codir.tabular.models.model import Predictor, TableModel
from codir.tabular.models.options import FitOptions, no_effect
from codir.tabular.results import HeldOutBy, Method, TableCard
from codir.tabular.settings import Settings


@dataclass(frozen=True)
class Fit:
    model: TableModel
    held_out: HeldOut | None
    notes: list[str]  # about the table that was just read

    def noting(self, notes: list[str]) -> "Fit":
        return replace(self, notes=self.notes + notes)

    def warnings(self) -> list[str]:
        model, held_out = self.model, self.held_out
        return [
            *screening.giveaway_warnings(model.predictor.rows, model.target),
            *(scores.cautions(scores.validation(held_out, model.labels)) if held_out else ()),
            *model.left_out,
            *dict.fromkeys(self.notes),
            *screening.class_warnings(self._counts()),
        ]

    def card(self, name: str) -> TableCard:
        model, predictor, held_out = self.model, self.model.predictor, self.held_out
        if predictor.settings.method == "paper":
            held_out = paper.hold_out(predictor.rows.dataset(predictor.settings))
        importance = zip(model.header, predictor.importance().tolist(), strict=True)
        by = model.split_column
        return TableCard(
            name=name,
            task=predictor.task,
            method=predictor.settings.method,
            target=model.target,
            row_count=len(predictor.rows.y),
            columns=[summary(column, values) for column, values in predictor.rows.leading()],
            classes=list(model.labels),
            class_counts=self._counts(),
            validation=scores.validation(held_out, model.labels) if held_out else None,
            held_out_by=HeldOutBy(kind=by.kind, column=by.field.name) if by else None,
            importance=dict(sorted(importance, key=lambda pair: -pair[1])),
            warnings=replace(self, held_out=held_out).warnings(),
        )

    def _counts(self) -> dict[str, int]:
        counts = np.bincount(self.model.predictor.rows.y).tolist() if self.model.labels else []
        return dict(zip(self.model.labels, counts, strict=True))


@dataclass(frozen=True)
class Prepared:
    """A table, checked and encoded. A fit depends on nothing else."""

    method: Method
    target: str
    labels: tuple[str, ...]  # none for a regression
    fields: tuple[Field, ...]
    rows: Rows
    left_out: tuple[str, ...]
    split_column: SplitColumn | None
    notes: list[str]
    encoding: str | None = None

    @property
    def header(self) -> list[str]:
        return [field.name for field in self.fields]

    def fit(self) -> Fit:
        predictor, held_out = _fit(self.rows, Settings(self.method))
        parts = self.target, self.labels, self.fields, predictor, self.left_out, self.split_column
        return Fit(TableModel(*parts, self.encoding), held_out, self.notes)


def prepare(table: Table, options: FitOptions) -> Prepared:
    if options.target is None:
        raise InvalidInput(
            f"Name the column to predict as `target`. {table.name} has "
            f"{listing(map(quote, table.header), 50)}."
        )
    target = table.require(options.target, "the target")
    ignored = {table.require(name, "which was to be ignored") for name in options.ignore}
    found = _targets(table, target, options)
    table, notes = found.table, found.warnings
    if target in ignored:
        notes.append(no_effect("ignore", f"{quote(target)} is the target"))

    split = None
    if split_column := SplitColumn.named(table, options, target):
        split, warnings = split_column.split(table)
        notes += warnings
        # It tells nothing about a group that the model has not seen.
        ignored |= {split_column.field.name} if split.kind == "group" else set()
    reader = ColumnReader(table)
    fields, values, left_out = _useful_columns(reader, {target, *ignored})
    if not fields:
        advice = f"Add columns that say something about {quote(target)}."
        raise InvalidInput(
            " ".join([f"{table.name} has no column to learn from.", *left_out[:5], advice])
        )
    labels = tuple(sorted(set(found.labels)))
    y = targets.places(found.labels, labels) if labels else found.numbers
    rows = replace(Rows.of([Column(f.name, f.type) for f in fields], values, y), split=split)
    method, notes = options.method or "blend", notes + reader.warnings
    return Prepared(method, target, labels, fields, rows, tuple(left_out), split_column, notes)


def add_rows(
    model: TableModel, table: Table, target: str | None = None, keep_label: tuple[str, ...] = ()
) -> Fit:
    target = table.require(target or model.target, "the target")
    if target != model.target and target in map(table.find, model.header):
        raise InvalidInput(
            f"The model predicts {quote(model.target)} from {quote(target)}, so that cannot be "
            "the target. Name the column that holds the labels."
        )
    found, old = model.labelled(table, target, keep_label), model.predictor
    check_shape("The model", len(old.rows.y) + len(found.table), len(model.fields))
    labels = tuple(sorted({*model.labels, *found.labels}))
    targets.check_class_count(model.target, len(labels))
    values, notes = model.read(found.table, learning=True)
    y = [old.rows.y, found.numbers]
    if labels:
        y = [targets.places(model.labels, labels)[old.rows.y], targets.places(found.labels, labels)]
    rows = old.rows.followed_by(values, np.concatenate(y))
    if model.split_column:
        split, warnings = model.split_column.split(found.table, old.rows.split)
        rows, notes = replace(rows, split=split), notes + warnings
    predictor, held_out = _fit(rows, old.settings, old)
    notes = found.warnings + notes + _idle_labels(keep_label, labels)
    return Fit(replace(model, labels=labels, predictor=predictor), held_out, notes)


def _fit(
    rows: Rows, settings: Settings, earlier: Predictor | None = None
) -> tuple[Predictor, HeldOut | None]:
    if rows.y.dtype.kind == "f":
        return Regressor.fit(rows, settings)
    return Classifier.fit(
        rows, settings, earlier.engine if isinstance(earlier, Classifier) else None
    )


def _targets(table: Table, target: str, options: FitOptions) -> targets.Labelled:
    if (options.task or targets.task_of(table, target)) == "classification":
        found = targets.with_labels(table, target, options.keep_label)
        notes = targets.check_classes(found, target)
    elif options.method == "paper":
        raise InvalidInput(
            f"The paper's method predicts classes, and {quote(target)} is to be predicted as a "
            "continuous number. Leave out `method`, or group the numbers into ranges."
        )
    else:
        found, notes = targets.with_numbers(table, target), []
        if not np.ptp(found.numbers):
            raise InvalidInput(f"The target {quote(target)} is the same in every row. Add others.")
    notes += _idle_labels(options.keep_label, found.labels)
    return replace(found, warnings=found.warnings + notes)


def _idle_labels(kept: tuple[str, ...], labels: list[str] | tuple[str, ...]) -> list[str]:
    absent = [quote(label) for label in kept if label not in labels]
    return [no_effect("keep_label", f"no row has the label {listing(absent)}")] if absent else []


def _useful_columns(
    reader: ColumnReader, skipped: set[str]
) -> tuple[tuple[Field, ...], list[Values], list[str]]:
    """Also a warning for each of the others."""
    header = reader.table.header
    # In the order of their names, so that the order in the file cannot change a prediction.
    names = sorted(set(header) - skipped - {""}, key=lambda name: (key(name), name))
    fields, values, left_out = [], [], []
    for field, cells in map(reader.discover, names):
        if reason := screening.why_useless(summary(field, cells), cells, alone=len(names) == 1):
            left_out.append(f"Column {quote(field.name)} was left out: {reason}.")
        else:
            fields.append(field)
            values.append(cells)
    if "" in header:
        left_out.append("A column with no header was left out. Give it a name to use it.")
    return tuple(fields), values, left_out
