"""`codir labels` and `codir duplicates`."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from codir.cli import options
from codir.cli.output import note, table
from codir.errors import InvalidInput, NotFound
from codir.escaping import one_line

if TYPE_CHECKING:
    from codir.gallery.results import StoredImage

app = typer.Typer(help="Teach labels of your own, and correct any label.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The label.")]
Words = list[str] | None


@app.command("list")
def list_labels(as_json: options.AsJson = False, data_dir: options.DataDir = None) -> None:
    """Every label, and how many photos show it."""
    with options.collection(data_dir) as gallery:
        found = gallery.labels()
    if as_json:
        print(found.model_dump_json())
    else:
        own_first = sorted(found.labels, key=lambda x: x.origin != "taught")
        rows = [(x.label, f"{x.count:,}", x.origin, x.parent or "") for x in own_first]
        table(("label", "photos", "origin", "parent"), rows)


@app.command()
def teach(
    name: Name,
    yes: Annotated[Words, typer.Option(metavar="ID", help="A photo that shows it.")] = None,
    no: Annotated[Words, typer.Option(metavar="ID", help="A photo that does not.")] = None,
    where: Annotated[
        Words, typer.Option(metavar="FILTER", help="Mark the matches yes: folder:herons.")
    ] = None,
    description: Annotated[str | None, typer.Option(help="For a model with a text side.")] = None,
    parent: Annotated[str | None, typer.Option(help="A label that it brings with it.")] = None,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """Mark photos for a label. A new name makes a label that tags all the others too."""
    with options.collection(data_dir) as gallery:
        marks = {"yes": yes or [], "no": no or [], "where": where or []}
        label = gallery.teach(name, description=description, parent=parent, wait=True, **marks)
    told = f"'{label.label}' is on {label.count:,} photos: {label.yes:,} yes, {label.no:,} no."
    print(label.model_dump_json() if as_json else one_line(told))


@app.command()
def unmark(
    name: Name,
    ids: Annotated[list[str], typer.Argument(help="The photos.")],
    data_dir: options.DataDir = None,
) -> None:
    """Take marks back."""
    with options.collection(data_dir) as gallery:
        for id in ids:
            gallery.mark(id, {name: None})
        # This waits for the photos to follow. It must not switch on a word that is off.
        with suppress(NotFound):
            gallery.teach(gallery.label(name).label)


@app.command()
def review(
    name: Name,
    limit: Annotated[int, typer.Option(help="How many photos.")] = 10,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """List the photos whose answer would teach most. Answer with `codir labels teach`."""
    with options.collection(data_dir) as gallery:
        found = gallery.review(name, limit=limit)
    if as_json:
        print(found.model_dump_json())
    else:
        _show([found.images])


@app.command()
def suggestions(
    limit: Annotated[int, typer.Option(help="How many groups.")] = 20,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """List groups of like photos that no label describes."""
    with options.collection(data_dir) as gallery:
        found = gallery.suggestions(limit=limit)
    if as_json:
        print(found.model_dump_json())
    else:
        _show(x.images for x in found.groups)


@app.command()
def delete(name: Name, data_dir: options.DataDir = None) -> None:
    """Remove a taught label and its marks, or switch a word off until it is taught again."""
    with options.collection(data_dir) as gallery:
        gallery.delete_label(name)


def duplicates(
    keep: Annotated[str | None, typer.Option(metavar="ID", help="The copy to keep.")] = None,
    remove: Annotated[
        Words, typer.Option(metavar="ID", help="A copy to merge into it, and to keep out.")
    ] = None,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
) -> None:
    """List the copies of each picture, the best first, or keep one of them.

    The kept copy gains the others' marks and metadata. With --json, each group is one object on a
    line of its own.
    """
    if (keep is None) != (remove is None):
        raise InvalidInput("--keep and --remove go together.")
    with options.collection(data_dir) as gallery:
        if keep is not None and remove:
            kept = gallery.keep(keep, remove=remove)
            told = f"Kept {kept.name}. The other copies are in the trash, and their files stay out."
            print(kept.model_dump_json() if as_json else one_line(told))
            return
        page = gallery.duplicates()
        groups = [*page.groups]
        while page.next:
            page = gallery.duplicates(cursor=page.next)
            groups += page.groups
    if as_json:
        print("".join(f"{group.model_dump_json()}\n" for group in groups), end="")
    else:
        _show(group.images for group in groups)


def _show(groups: Iterable[list["StoredImage"]]) -> None:
    rows = [
        (str(number), (*x.sources, x.name)[0], f"{x.width} x {x.height}", x.id)
        for number, images in enumerate(groups, 1)
        for x in images
    ]
    if rows:
        table(("group", "photo", "size", "id"), rows)
    else:
        note("There are none.")
