"""The `codir` command. Commands import what they need when they run, so `--help` is quick."""

import logging
import os
import sys
from typing import Annotated

import typer

from codir.cli import (
    admin,
    backup,
    collection,
    labels,
    library,
    photos,
    service,
    tabular,
    training,
    trash,
)
from codir.cli.options import App
from codir.cli.output import StderrLogHandler, print_error
from codir.errors import CodirError, Unavailable

app = App(
    name="codir",
    help="Tag photos, search them with an object swapped, and predict a column of a table.",
    epilog="Exit status: 0 done, 1 some files failed, 2 wrong input, 3 something is unavailable.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

app.add(service.serve)
app.add(collection.index)
app.add(photos.classify, without=("id",))
for command in (
    photos.search,
    library.sidecars,
    library.conflicts,
    library.attach,
    library.update,
    library.ignored,
    labels.duplicates,
    collection.jobs,
    backup.backup,
    backup.restore,
    collection.reindex,
    training.train,
    training.evaluate,
    training.export,
):
    app.add(command)
app.add(library.delete, without=("deletion",))
app.add(library.list_images, "list")
app.add_typer(labels.app, name="labels")
app.add_typer(trash.app, name="trash")
app.add_typer(admin.collections, name="collections")
app.add_typer(admin.keys, name="keys")
app.add_typer(tabular.app, name="tabular")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("codir"))
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    if context.invoked_subcommand in ("serve", "index", "classify", "search", "reindex"):
        # BLAS's threads would fight the network's. This has to be set before NumPy loads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    """The one place where an error becomes a message and an exit status."""
    logging.lastResort = StderrLogHandler(logging.WARNING)
    try:
        app(prog_name="codir")
    except CodirError as error:
        print_error(str(error))
        sys.exit(3 if isinstance(error, Unavailable) else 2)
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(2 if error.filename else 3)
