"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from contextlib import closing

    from codir.cli.remote import Remote
    from codir.gallery.gallery import Gallery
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
Must = Annotated[
    list[str] | None, typer.Option(metavar="LABEL", help="A label that they must carry.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="LABEL", help="A label that they must not.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="FILTER", help="A metadata filter: album:trips, 'taken_at>=2020-06-01'."),
]
Name = Annotated[str | None, typer.Option(help="Part of a file's name, or a pattern: 'IMG_*.cr3'.")]


def settings(**given: Any) -> "Settings":
    from codir.settings import Settings

    return Settings.read(**given)


def collection(data_dir: Path | None) -> "closing[Gallery | Remote]":
    """The one that `--data-dir` names. A mistyped folder does not start a new one."""
    from codir.cli.remote import reach
    from codir.store.databases.choice import need_collection

    need_collection(chosen := settings(data_dir=data_dir))
    return reach(chosen)
