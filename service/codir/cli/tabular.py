"""`codir tabular`: table models from a shell. It shares its models with the service."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from codir.cli.options import AsJson, DataDir
from codir.cli.output import note, table
from codir.cli.table_scores import print_scores
from codir.errors import InvalidInput

if TYPE_CHECKING:
    from codir.tabular.tables import Answers, Tables

app = typer.Typer(help="Fit, use and score table models.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(help="A CSV, TSV, XLSX, Parquet or JSON file.")]
Target = Annotated[str | None, typer.Option(help="The column to predict.")]
Ignore = Annotated[list[str] | None, typer.Option(help="A column to leave out. Repeatable.")]
Method = Annotated[
    Literal["blend", "paper"] | None, typer.Option(help="Default: blend, the more accurate.")
]
Task = Annotated[
    Literal["classification", "regression"] | None,
    typer.Option(help="Default: regression for a continuous target."),
]
Group = Annotated[str | None, typer.Option(help="Hold this column's groups out whole to score.")]
Time = Annotated[str | None, typer.Option(help="Hold this column's latest rows out to score.")]
KeepLabel = Annotated[
    list[str] | None, typer.Option(help="A label such as NA that is no missing value. Repeatable.")
]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet.")]
Encoding = Annotated[str | None, typer.Option(help="Of a text file that is not Unicode.")]
Stored = Annotated[str | None, typer.Option(help="The name of a stored model.")]


@app.command()
def fit(
    file: File,
    target: Target = None,
    model: Annotated[str | None, typer.Option(help="Its name. Default: the file's.")] = None,
    add: Annotated[bool, typer.Option("--add", help="Add the rows to the stored model.")] = False,
    ignore: Ignore = None,
    method: Method = None,
    task: Task = None,
    group: Group = None,
    time: Time = None,
    keep_label: KeepLabel = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Fit a model on a labelled table, store it, and print its scores."""
    name = model or re.sub(r"[^A-Za-z0-9._-]+", "-", file.stem).strip("._-") or "table"
    fitting = _given(ignore=ignore, method=method, task=task, group=group, time=time)
    reading = _given(keep_label=keep_label, sheet=sheet, encoding=encoding)
    if add and fitting:
        flags = ", ".join(f"--{option}" for option in fitting)
        raise InvalidInput(f"--add uses a model as it was fitted. Leave out {flags}.")
    tables = _tables(data_dir)
    card = (tables.add_rows if add else tables.fit)(name, file, target, **fitting, **reading)
    if as_json:
        print(card.model_dump_json())
        return
    _warn(card.warnings)
    print_scores(card.validation)
    print()
    types = {column.name: column.type for column in card.columns}
    leading = list(card.importance.items())[:10]
    table(["column", "type", "importance"], [(n, types[n], f"{s:.1%}") for n, s in leading])
    note(f"Stored {card.row_count:,} rows. Next: codir tabular predict FILE --model {name}")


@app.command()
def predict(
    file: File,
    model: Stored = None,
    train: Annotated[Path | None, typer.Option(help="Or a labelled table to fit on now.")] = None,
    target: Target = None,
    ignore: Ignore = None,
    method: Method = None,
    task: Task = None,
    group: Group = None,
    time: Time = None,
    keep_label: KeepLabel = None,
    positive: Annotated[str | None, typer.Option(help="The label that --threshold is for.")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Answer --positive from this probability up.")
    ] = None,
    reasons: Annotated[bool, typer.Option("--reasons", help="Add what moved each answer.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Add distances to classes.")] = False,
    format: Annotated[
        Literal["same"] | None, typer.Option(help="Answer with a file in the form of FILE.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write to this file.", dir_okay=False)] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Print a table's rows as CSV, with the answers in further columns."""
    if format and as_json:
        raise InvalidInput("--format and --json each choose the answer's form. Give one of them.")
    options = _given(ignore=ignore, method=method, task=task, group=group, time=time)
    options |= _given(train=train, target=target, keep_label=keep_label, sheet=sheet)
    options |= _given(encoding=encoding, positive=positive, threshold=threshold)
    answers = _tables(data_dir).predict(file, model, reasons=reasons, explain=explain, **options)
    if not as_json:
        _warn(answers.warnings)
    data = answers.json() + b"\n" if as_json else _as_table(answers, file, out, same=bool(format))
    if out:
        out.write_bytes(data)
    elif sys.stdout.isatty() and b"\0" in data:
        raise InvalidInput("This answer is no text for a terminal. Name a file with --out.")
    else:
        sys.stdout.buffer.write(data)


@app.command()
def evaluate(
    file: File,
    target: Target = None,
    model: Stored = None,
    ignore: Ignore = None,
    method: Method = None,
    task: Task = None,
    group: Group = None,
    time: Time = None,
    keep_label: KeepLabel = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Score beside plain LightGBM: a stored --model on the table, or else by cross-validation."""
    options = _given(ignore=ignore, method=method, task=task, group=group, time=time)
    options |= _given(target=target, keep_label=keep_label, sheet=sheet, encoding=encoding)
    found = _tables(data_dir).evaluate(file, model, **options)
    if as_json:
        print(found.model_dump_json())
        return
    _warn(found.warnings)
    print_scores(found.validation)


def _as_table(answers: "Answers", file: Path, out: Path | None, same: bool) -> bytes:
    """In the form of `file` where that is asked for, or `out` is named like it. Otherwise CSV."""
    suffix = out.suffix.lower() if out else None
    binary = suffix in (".xlsx", ".parquet")
    if not (same or binary or suffix == file.suffix.lower() != ".csv"):
        return answers.csv().encode()
    written = answers.file()
    if binary and suffix != f".{written.suffix}":  # it would open nowhere
        raise InvalidInput(
            f"The answer is CSV or has the form of {file.name}, which is no {suffix} file. "
            "Give --out a name that ends in .csv."
        )
    return written.data


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _tables(data_dir: Path | None) -> "Tables":
    from codir.tabular.tables import Tables

    return Tables(data_dir)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}")
