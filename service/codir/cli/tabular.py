"""`codir tabular`: the table classifier from a shell. It shares its models with the service."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from codir.cli.options import AsJson, DataDir
from codir.cli.output import note, table
from codir.errors import InvalidInput

if TYPE_CHECKING:
    from codir.tabular.results import Validation
    from codir.tabular.tables import Tables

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
    name = model or re.sub(r"[^A-Za-z0-9._-]+", "-", file.stem).strip("._-") or "table"
    if not add:
        card = _tables(data_dir).fit(
            name, file, target, ignore=ignore or (), method=method, sheet=sheet
        )
    elif ignore or method:
        raise InvalidInput("--add uses a model as it was fitted. Leave out --ignore and --method.")
    else:
        card = _tables(data_dir).add_rows(name, file, target, sheet=sheet)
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
    answers = _tables(data_dir).predict(
        file,
        model,
        train=train,
        target=target,
        ignore=ignore or (),
        method=method,
        explain=explain,
        sheet=sheet,
    )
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
    found = _tables(data_dir).evaluate(
        file, model, target=target, ignore=ignore or (), method=method, sheet=sheet
    )
    if as_json:
        print(found.model_dump_json())
        return
    _warn(found.warnings)
    _print_scores(found.validation)


def _tables(data_dir: Path | None) -> "Tables":
    from codir.tabular.tables import Tables

    return Tables(data_dir)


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
