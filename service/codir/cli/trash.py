"""`codir trash`."""

from typing import Annotated

import typer

from codir.cli import options
from codir.cli.output import note, table

app = typer.Typer(help="List, restore or erase deleted images.", no_args_is_help=True)

Ids = Annotated[list[str] | None, typer.Option(help="This image. May be repeated.")]
All = Annotated[bool, typer.Option("--all", help="Every image but those that are kept out.")]


@app.command("list")
def list_trash(as_json: options.AsJson = False, data_dir: options.DataDir = None) -> None:
    """List the images that were deleted or have lost their files, the latest first.

    With --json, each is one object on a line of its own.
    """
    with options.collection(data_dir) as gallery:
        page = gallery.trash.images(limit=1000)
        images = [*page.images]
        while page.next:
            page = gallery.trash.images(limit=1000, cursor=page.next)
            images += page.images
    if as_json:
        print("".join(f"{image.model_dump_json()}\n" for image in images), end="")
    elif images:
        rows = [
            (
                (*image.sources, image.name)[0],
                "kept out" if image.ignored else image.reason,
                image.trashed_at[:10],
                (image.erased_at or "never")[:10],
                image.id,
            )
            for image in images
        ]
        table(("photo", "why", "since", "erased", "id"), rows)
    else:
        note("The trash is empty.")


@app.command()
def restore(
    id: Ids = None,
    all: All = False,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """Bring images back, with their metadata and marks."""
    with options.collection(data_dir) as gallery:
        done = gallery.trash.restore(id or (), all=all)
    for warning in done.warnings:
        note(f"Warning: {warning}")
    print(done.model_dump_json() if as_json else f"Restored {done.restored:,} images.")
    raise typer.Exit(int(bool(done.warnings)))


@app.command()
def erase(id: Ids = None, all: All = False, data_dir: options.DataDir = None) -> None:
    """Erase images for good. Their files are not touched."""
    with options.collection(data_dir) as gallery:
        gallery.trash.erase(id or (), all=all)
