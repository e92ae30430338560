"""The commands that fill, keep and move a collection."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from codir.cli import options
from codir.cli.output import complain, note, progress_bar
from codir.escaping import one_line


def index(
    folder: Annotated[Path, typer.Argument(help="Nothing is written there.", file_okay=False)],
    prune: Annotated[
        bool,
        typer.Option(
            "--prune", help="Erase the images whose files were deleted, unless you worked on them."
        ),
    ] = False,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
    model: options.Model = None,
) -> None:
    """Add a folder's photos. A second run does only what is new, changed or moved."""
    from codir.cli.remote import reach
    from codir.gallery.indexing.summary import summary, text_hint

    settings = options.settings(data_dir=data_dir, model=model)
    with reach(settings) as gallery, progress_bar("Indexing") as advance:
        done = gallery.index(
            folder,
            prune=prune,
            progress=lambda p: advance(p.added + p.updated + p.unchanged + p.failed, p.total),
        )
        card = gallery.card()
    for failure in done.errors:
        complain(failure)
    print(done.model_dump_json() if as_json else summary(done))
    for warning in done.warnings:
        note(f"Warning: {warning}")
    if hint := text_hint(done, card):
        note(hint)
    raise typer.Exit(int(done.failed > 0))


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.", dir_okay=False)],
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """Save the collection and the table models in one file.

    This works while the service runs.
    """
    from codir.gallery.backup import backup

    images = backup(options.settings(data_dir=data_dir), file)
    told = f"Saved {images:,} images in {file}."
    print(json.dumps({"images": images}) if as_json else one_line(told))


def restore(
    file: Annotated[Path, typer.Argument(help="A backup.", exists=True, dir_okay=False)],
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """Fill an empty data folder, or an empty database, from a backup."""
    from codir.gallery.backup import restore

    settings = options.settings(data_dir=data_dir)
    images = restore(settings, file)
    told = f"Restored {images:,} images into {settings.place}."
    print(json.dumps({"images": images}) if as_json else one_line(told))


def reindex(
    model: Annotated[
        str | None, typer.Option(help="The model to move to: small, accurate, or a folder.")
    ] = None,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """Rebuild the search index, or move to another model.

    A running service moves to a shipped model by itself, and goes on answering.
    """
    from codir.cli.remote import Remote
    from codir.gallery.indexing.jobs import JobQueue
    from codir.gallery.moving.reindex import reindex
    from codir.runtime.bundle.files import shipped

    settings = options.settings(data_dir=data_dir, model=model)
    if model in shipped() and (url := JobQueue(settings.host_dir).service_url()):
        service = Remote(url, settings.model_copy(update={"model": None}))
        with closing(service), progress_bar("Moving") as advance:
            service.move(model, advance)
            images = service.images(limit=1).total
        print(json.dumps({"images": images}) if as_json else f"Moved {images:,} images to {model}.")
        return
    with progress_bar("Reindexing") as advance:
        done = reindex(settings, advance)
    if as_json:
        print(done.model_dump_json())
    elif done.from_files or done.from_previews:
        print(
            f"Reindexed {done.images:,} images: {done.from_files:,} from their files, "
            f"{done.from_previews:,} from their previews."
        )
    else:
        print(f"Rebuilt the index of {done.images:,} images.")
