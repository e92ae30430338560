"""The use cases of tables. The routes, the commands and Python users all call these."""

import os
from collections.abc import Sequence
from dataclasses import replace

import codir.tabular.libraries  # noqa: F401
from codir.errors import InvalidInput
from codir.settings import Settings
from codir.tabular.models import fitting
from codir.tabular.models.answers import Answers
from codir.tabular.models.fitting import Prepared
from codir.tabular.models.model import TableModel
from codir.tabular.models.options import FitOptions
from codir.tabular.models.storage import TableModels
from codir.tabular.results import Evaluation, Inspection, Method, TableCard, TableCards
from codir.tabular.sources import Source, Sources, no_effect


class Tables:
    """The table models of one data folder, which threads and processes may share.

    A table is a path, bytes, an open binary file, a list of dicts or a data frame.
    docs/tables.md describes the options.
    """

    def __init__(self, data_dir: str | os.PathLike[str] | None = None) -> None:
        self._models = TableModels(Settings.read(data_dir=data_dir).data_dir / "tables")

    def inspect(self, table: Source, *, sheet: str | None = None) -> Inspection:
        """How a table is read: its columns, their types, and the first rows."""
        sources = Sources(sheet)
        found = fitting.inspect(sources.read(table))
        found.warnings += sources.idle()
        return found

    def fit(
        self,
        name: str,
        table: Source,
        target: str | None,
        *,
        ignore: str | Sequence[str] = (),
        method: Method | None = None,
        sheet: str | None = None,
    ) -> TableCard:
        """Fit a model and store it, with its training rows, in place of any of that name."""
        sources, options = Sources(sheet), FitOptions.of(target, ignore, method)
        self._models.check_writable(name)
        fit = _prepare(sources, table, options).fit().noting(sources.idle())
        return self._models.put(name, fit)

    def add_rows(
        self, name: str, table: Source, target: str | None = None, *, sheet: str | None = None
    ) -> TableCard:
        """Learn from more labelled rows, new classes included."""
        sources = Sources(sheet)
        rows = sources.read(table, self._models.get(name).header)
        return self._models.update(
            name, lambda model: fitting.add_rows(model, rows, target).noting(sources.idle())
        )

    def predict(
        self,
        rows: Source,
        model: str | None = None,
        *,
        train: Source | None = None,
        target: str | None = None,
        ignore: str | Sequence[str] = (),
        method: Method | None = None,
        explain: bool = False,
        sheet: str | None = None,
    ) -> Answers:
        """Answer with a stored `model`, or with one that is fitted on `train` and not kept."""
        sources, options = Sources(sheet), FitOptions.of(target, ignore, method)
        if model is not None:
            fitted, warnings = self._stored(model, options, train)
            table = sources.read(rows, fitted.header)
        elif train is not None:
            prepared = _prepare(sources, train, options)
            table = sources.read(rows, prepared.header)  # a wrong file should not wait for the fit
            fit = prepared.fit()
            fitted, warnings = fit.model, fit.warnings()
        else:
            raise InvalidInput(
                "Name a stored `model`, or send a labelled table as `train` and name its "
                "label column as `target`."
            )
        answers = fitted.predict(table, explain)
        return replace(answers, warnings=warnings + answers.warnings + sources.idle())

    def evaluate(
        self,
        table: Source,
        model: str | None = None,
        *,
        target: str | None = None,
        ignore: str | Sequence[str] = (),
        method: Method | None = None,
        sheet: str | None = None,
    ) -> Evaluation:
        """Score a stored `model` on labelled rows, or else the table by cross-validation."""
        sources, options = Sources(sheet), FitOptions.of(target, ignore, method)
        if model is None:
            card = _prepare(sources, table, options).fit().card("")
            return Evaluation(validation=card.validation, warnings=card.warnings + sources.idle())
        fitted, idle = self._stored(model, options)
        validation, warnings = fitted.evaluate(sources.read(table, fitted.header))
        return Evaluation(validation=validation, warnings=warnings + idle + sources.idle())

    def card(self, name: str) -> TableCard:
        return self._models.card(name)

    def cards(self) -> TableCards:
        return self._models.cards()

    def delete(self, name: str) -> None:
        """Remove a model and its training rows."""
        self._models.delete(name)

    def _stored(
        self, name: str, options: FitOptions, train: Source | None = None
    ) -> tuple[TableModel, list[str]]:
        """A model, and a warning for each option of a fit that only repeats the model's own."""
        given = options.given()
        fitting_only = ["train"] * (train is not None) + ["ignore"] * ("ignore" in given)
        if fitting_only:
            raise InvalidInput(
                f"`model` uses a model as it was fitted, and `{fitting_only[0]}` is for fitting a "
                "new one. Give one or the other."
            )
        model = self._models.get(name)
        for option, value in given.items():
            if value != (own := getattr(model.options, option)):
                raise InvalidInput(
                    f"This model's {option} is {own}. Leave out `{option}`, or fit another for "
                    f"{value}."
                )
        return model, [no_effect(option, "the model was fitted with it") for option in given]


def _prepare(sources: Sources, table: Source, options: FitOptions) -> Prepared:
    """The table's text is larger than all that the fit needs, and is freed on return."""
    return fitting.prepare(sources.read(table, options.columns), options)
