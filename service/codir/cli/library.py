"""The commands that work on many photos at once, and give the work back."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from codir.cli import options
from codir.cli.options import Exclude, Must, Name, Where
from codir.cli.output import complain, note, table
from codir.errors import InvalidInput

Ids = Annotated[list[str] | None, typer.Option(help="Only this image. May be repeated.")]
All = Annotated[bool, typer.Option("--all", help="Every image, where no filter is given.")]


def list_images(
    must: Must = None,
    exclude: Exclude = None,
    where: Where = None,
    name: Name = None,
    order: Annotated[
        Literal["added", "-added", "taken_at", "-taken_at"],
        typer.Option(help="With -, the newest first. Undated images come last."),
    ] = "added",
    format: Annotated[
        Literal["table", "csv", "jsonl"], typer.Option(help="The last two have all the metadata.")
    ] = "table",
    data_dir: options.DataDir = None,
) -> None:
    """List the stored images that match the filters."""
    filters = _filters(must, exclude, where, name)
    with options.collection(data_dir) as gallery:
        for warning in gallery.images(limit=1, **filters).warnings:
            note(f"Warning: {warning}")
        if format == "csv":
            for piece in gallery.library.csv(order=order, **filters):
                sys.stdout.buffer.write(piece.encode())
            return
        images = gallery.library.images(order=order, **filters)
        if format == "jsonl":
            for image in images:
                sys.stdout.buffer.write(image.model_dump_json().encode() + b"\n")
            return
        rows = [
            (
                (*image.sources, image.name)[0],
                str(image.metadata.get("taken_at", "")).replace("T", " "),
                ", ".join(label.label for label in image.labels),
                image.id,
            )
            for image in images
        ]
    if rows:
        table(("photo", "taken", "labels", "id"), rows)
    else:
        note("No photo matches.")


def sidecars(
    out: Annotated[
        Path | None, typer.Option(help="The folder to write them into.", file_okay=False)
    ] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Write them beside the photos instead.")
    ] = False,
    must: Must = None,
    exclude: Exclude = None,
    where: Where = None,
    name: Name = None,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """Write an XMP file for each photo, with its labels as keywords.

    A sidecar that is already there keeps all that it holds.
    """
    if (out is None) != in_place:
        raise InvalidInput("Give either --out FOLDER or --in-place.")
    with options.collection(data_dir) as gallery:
        filters = _filters(must, exclude, where, name)
        done = gallery.library.sidecars(out, in_place=in_place, **filters)
    for failure in done.errors:
        complain(failure)
    told = f"{done.written:,} sidecars written, {done.unchanged:,} unchanged."
    print(done.model_dump_json() if as_json else told)
    raise typer.Exit(int(bool(done.errors)))


def attach(
    file: Annotated[
        Path,
        typer.Argument(help="CSV or JSON Lines, with id or path.", exists=True, dir_okay=False),
    ],
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """Give each image the metadata of the row that names it."""
    with options.collection(data_dir) as gallery:
        done = gallery.library.attach(file)
    for warning in done.warnings:
        note(f"Warning: {warning}")
    told = f"{done.rows:,} rows: {done.matched:,} images matched, {done.changed:,} changed."
    print(done.model_dump_json() if as_json else told)
    raise typer.Exit(int(done.left_out > 0))


def update(
    values: Annotated[
        list[str],
        typer.Argument(help="album=trips sets, album= removes, keywords+=sea adds to a list."),
    ],
    must: Must = None,
    exclude: Exclude = None,
    where: Where = None,
    name: Name = None,
    id: Ids = None,
    all: All = False,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """Set metadata on every image that matches the filters."""
    patch: dict[str, Any] = {}
    append: dict[str, list[Any]] = {}
    for key, sign, text in (value.partition("=") for value in values):
        if not sign:
            raise InvalidInput(f"Cannot read {key!r}. Write album=trips, or keywords+=sea.")
        if key.endswith("+"):
            append.setdefault(key[:-1], []).append(text)
        else:
            patch[key] = _typed(text)
    with options.collection(data_dir) as gallery:
        filters = _filters(must, exclude, where, name)
        done = gallery.library.update(patch, append=append, id=id or (), all=all, **filters)
    told = f"{done.matched:,} images matched, {done.changed:,} changed."
    print(done.model_dump_json() if as_json else told)


def delete(
    must: Must = None,
    exclude: Exclude = None,
    where: Where = None,
    name: Name = None,
    id: Ids = None,
    all: All = False,
    ignore: Annotated[
        bool, typer.Option("--ignore", help="Later runs of the indexer leave their files out.")
    ] = False,
    permanent: Annotated[
        bool, typer.Option("--permanent", help="Erase them at once, without the trash.")
    ] = False,
    data_dir: options.DataDir = None,
) -> None:
    """Move the images that match the filters to the trash. Their files are not touched.

    With a filter on folder, a photo that also lies elsewhere stays, without its files there.
    """
    with options.collection(data_dir) as gallery:
        filters = _filters(must, exclude, where, name)
        count = gallery.library.delete(
            id=id or (), all=all, ignore=ignore, permanent=permanent, **filters
        )
    print(f"Removed {count:,} images.")


def ignored(
    readmit: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Let this one back in.")
    ] = None,
    data_dir: options.DataDir = None,
) -> None:
    """List the files that the indexer leaves out, or let some back in."""
    rows, cursor = [], None
    with options.collection(data_dir) as gallery:
        for id in readmit or ():
            gallery.library.readmit(id)
        while not readmit:
            page = gallery.library.ignored(limit=1000, cursor=cursor)
            rows += [(path, file.id) for file in page.files for path in file.sources]
            if (cursor := page.next) is None:
                break
    if rows:
        table(("file", "id"), sorted(rows))
    elif not readmit:
        note("No file is ignored.")


def _filters(must: Any, exclude: Any, where: Any, name: str | None) -> dict[str, Any]:
    return {"must": must or (), "exclude": exclude or (), "where": where or (), "name": name}


def _typed(text: str) -> Any:
    """A number, true, false or a list, where it is spelled as in JSON. All else is text."""
    from pydantic_core import from_json

    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        return text or None
