"""`codir tabular`: the table classifier from a shell. It shares its models with the service."""

import re
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from codir.cli.options import AsJson, DataDir, settings
from codir.cli.output import note, table
from codir.errors import InvalidInput

if TYPE_CHECKING:
    from codir.tabular.fitting import Fit, Prepared
    from codir.tabular.results import Validation
    from codir.tabular.storage import TableModels
    from codir.tabular.table import Table

app = typer.Typer(help="Fit, use and score table classifiers.", no_args_is_help=True)

Method = Literal["blend", "paper"]
File = Annotated[Path, typer.Argument(help="A CSV, TSV, XLSX, Parquet or JSON file.")]
Target = Annotated[str | None, typer.Option(help="The label column.")]
Ignore = Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeatable.")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet. Default: the first.")]
Stored = Annotated[str | None, typer.Option(help="The name of a stored model.")]
ByMethod = Annotated[Method | None, typer.Option(help="Default: blend, the more accurate.")]


@app.command()
def fit(
    file: File,
    target: Target = None,
    model: Annotated[str | None, typer.Option(help="Its name. Default: the file's.")] = None,
    add: Annotated[bool, typer.Option("--add", help="Add the rows to the stored model.")] = False,
    ignore: Ignore = None,
    method: ByMethod = None,
    sheet: Sheet = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Fit a model on a labelled table, store it, and print its scores."""
    from codir.tabular.fitting import add_rows

    models = _models(data_dir)
    name = model or re.sub(r"[^A-Za-z0-9._-]+", "-", file.stem).strip("._-") or "table"
    if add:
        _refuse_beside("--add", ignore=ignore, method=method)
        rows = _read(file, sheet, models.get(name).header)
        card = models.put(name, lambda: add_rows(models.get(name), rows, target))
    else:
        prepared = _prepare(file, target, ignore, sheet)
        card = models.put(name, lambda: _fit(prepared, method))
    if as_json:
        print(card.model_dump_json())
        return
    _warn(card.warnings)
    _print_scores(card.validation)
    print()
    types = {column.name: column.type for column in card.columns}
    leading = list(card.importance.items())[:10]
    table(["column", "type", "importance"], [(n, types[n], f"{s:.1%}") for n, s in leading])
    note(f"\nStored {card.row_count:,} rows. Next: codir tabular predict FILE --model {name}")


@app.command()
def predict(
    file: File,
    model: Stored = None,
    train: Annotated[Path | None, typer.Option(help="Or a labelled table to fit on now.")] = None,
    target: Target = None,
    ignore: Ignore = None,
    method: ByMethod = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add distances to classes.")] = False,
    sheet: Sheet = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Print a table's rows as CSV, with the prediction and the probabilities added."""
    if model is not None:
        _refuse_beside("--model", train=train, target=target, ignore=ignore, method=method)
        fitted, warnings = _models(data_dir).get(model), []
    elif train is not None:
        file.stat()  # a mistyped name should not wait for the fit
        outcome = _fit(_prepare(train, target, ignore, sheet), method)
        fitted, warnings = outcome.model, outcome.warnings()
    else:
        raise InvalidInput("Name a stored model with --model, or give --train and --target.")
    answers = fitted.predict(_read(file, sheet, fitted.header), explain)
    answers = replace(answers, warnings=warnings + answers.warnings)
    if not as_json:
        _warn(answers.warnings)
    sys.stdout.buffer.write(answers.json() + b"\n" if as_json else answers.csv().encode())


@app.command()
def evaluate(
    file: File,
    target: Target = None,
    model: Stored = None,
    ignore: Ignore = None,
    method: ByMethod = None,
    sheet: Sheet = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Score beside plain LightGBM: a stored --model on the table, or else by cross-validation."""
    from pydantic_core import to_json

    validation: Validation | None
    if model is not None:
        _refuse_beside("--model", target=target, ignore=ignore, method=method)
        stored = _models(data_dir).get(model)
        validation, warnings = stored.evaluate(_read(file, sheet, stored.header))
    else:
        card = _fit(_prepare(file, target, ignore, sheet), method).card(file.stem)
        validation, warnings = card.validation, card.warnings
    if as_json:
        print(to_json({"validation": validation, "warnings": warnings}).decode())
        return
    _warn(warnings)
    _print_scores(validation)


def _models(data_dir: Path | None) -> "TableModels":
    from codir.tabular.storage import TableModels

    return TableModels(settings(data_dir=data_dir).data_dir / "tables")


def _read(file: Path, sheet: str | None, expected: Collection[str]) -> "Table":
    from codir.tabular.files import read_table
    from codir.tabular.limits import check_bytes

    name = file.name.encode(errors="replace").decode()
    check_bytes(name, file.stat().st_size)
    return read_table(file.read_bytes(), name, sheet, expected)


def _prepare(
    file: Path, target: str | None, ignore: list[str] | None, sheet: str | None
) -> "Prepared":
    from codir.tabular.fitting import prepare

    rows = _read(file, sheet, [target or "", *(ignore or ())])
    if target is None:
        raise InvalidInput(f"Name the label column with --target: {', '.join(rows.header[:50])}.")
    return prepare(rows, target, ignore or ())


def _fit(prepared: "Prepared", method: Method | None) -> "Fit":
    return prepared.fit(method or "blend")


def _refuse_beside(flag: str, **options: object) -> None:
    if given := [f"--{name}" for name, value in options.items() if value]:
        raise InvalidInput(f"{flag} uses a model as it was fitted. Leave out {', '.join(given)}.")


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}")


def _print_scores(validation: "Validation | None") -> None:
    if validation is None:
        note("There are too few rows to hold any out, so there are no scores.")
        return
    ours, plain = validation.model, validation.baseline
    scores = {
        "accuracy": (ours.accuracy, plain.accuracy),
        "log-loss": (ours.log_loss, plain.log_loss),
        "AUC": (ours.auc, plain.auc),
        **{
            f"recall of {label}": (ours.recall[label], plain.recall[label]) for label in ours.recall
        },
    }
    table(
        [f"on {validation.row_count:,} held-out rows", "codir", "plain LightGBM"],
        [(n, *("-" if v is None else f"{v:.3f}" for v in pair)) for n, pair in scores.items()],
    )
