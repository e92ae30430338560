"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from codir.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(
        help="The folder that holds the collection. Default: CODIR_DATA_DIR, or your user's own.",
        file_okay=False,
    ),
]
Model = Annotated[
    str | None,
    typer.Option(help="small, accurate, or a bundle's folder. Default: the collection's own."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def settings(**given: Any) -> "Settings":
    from codir.settings import Settings

    return Settings.read(**given)
