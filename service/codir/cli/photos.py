"""`codir classify` and `codir search`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from codir.cli import options
from codir.cli.output import complain, note, table
from codir.errors import InvalidInput, TooLarge, UnreadableFile

if TYPE_CHECKING:
    from codir.gallery.results import Label, SearchResults


Words = list[str] | None
ChosenMethod = Annotated[
    Literal["calibrated", "paper"] | None, typer.Option(help="Default: the model's own.")
]


def classify(
    photos: Annotated[list[Path], typer.Argument(help="Files or folders.", exists=True)],
    all: Annotated[bool, typer.Option("--all", help="List the absent labels too.")] = False,
    threshold: Annotated[
        float | None, typer.Option(help="The score from which a label is present.")
    ] = None,
    method: ChosenMethod = None,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
    model: options.Model = None,
) -> None:
    """Print the labels of photos, without storing them.

    With --json, each photo is one object on a line of its own.
    """
    from codir.cli.remote import reach
    from codir.runtime.imaging import walk

    files = [file for path in photos for file in (walk.photos(path) if path.is_dir() else [path])]
    if not files:
        raise InvalidInput(f"There are no photos in {photos[0]}.")
    failed = False
    with reach(options.settings(data_dir=data_dir, model=model)) as gallery:
        for file in files:
            try:
                found = gallery.classify(file, all=all, threshold=threshold, method=method)
            except (UnreadableFile, TooLarge, PermissionError) as error:
                complain(str(error))
                failed = True
                continue
            if as_json:
                print(json.dumps({"file": str(file)} | found.model_dump()))
                continue
            rows = [
                (f"  {tag.label}", f"{tag.score:.2f}", "" if tag.present else "absent")
                for tag in found.labels
            ]
            table((str(file), "score", ""), rows or [("  no label", "", "")])
    raise typer.Exit(int(failed))


def search(
    photo: Annotated[
        Path | None, typer.Argument(help="The photo to start from.", exists=True, dir_okay=False)
    ] = None,
    id: Annotated[str | None, typer.Option(help="A stored image, in place of PHOTO.")] = None,
    replace: Annotated[
        Words, typer.Option(metavar="LABEL", help="A label to swap out; needs --with.")
    ] = None,
    with_: Annotated[
        Words, typer.Option("--with", metavar="LABEL", help="The label to swap in.")
    ] = None,
    add: Annotated[
        Words, typer.Option(metavar="LABEL", help="A label to add to the query.")
    ] = None,
    remove: Annotated[
        Words, typer.Option(metavar="LABEL", help="A label to take out of it.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Free text, if the model reads it.")] = None,
    strict: Annotated[
        bool, typer.Option(help="Hits must carry the added labels and not the removed ones.")
    ] = True,
    must: options.Must = None,
    exclude: options.Exclude = None,
    where: options.Where = None,
    name: options.Name = None,
    context: Annotated[
        float | None, typer.Option(help="From 0, the objects alone, to 1, the look alone.")
    ] = None,
    limit: Annotated[int, typer.Option(help="How many hits.")] = 20,
    offset: Annotated[int, typer.Option(help="Hits to skip.")] = 0,
    min_score: Annotated[float | None, typer.Option(help="Leave out weaker hits.")] = None,
    method: ChosenMethod = None,
    contact_sheet: Annotated[
        Path | None, typer.Option(help="Draw the hits into this .jpg or .png.", dir_okay=False)
    ] = None,
    as_json: options.AsJson = False,
    data_dir: options.DataDir = None,
    model: options.Model = None,
) -> None:
    """Find photos like PHOTO, after edits to its labels.

    For example: codir search photo.jpg --replace dog --with cat

    With the model `accurate`, --text works, and the edits take any words.
    """
    from codir.cli.remote import reach

    if len(replace or ()) != len(with_ or ()):
        raise InvalidInput(
            "--replace and --with come in pairs, as in --replace dog --with cat. "
            "To edit one side only, use --remove or --add."
        )
    if contact_sheet and contact_sheet.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InvalidInput("The contact sheet's name must end in .jpg or .png.")
    if contact_sheet and photo and contact_sheet.resolve() == photo.resolve():
        raise InvalidInput(f"The contact sheet would overwrite {photo}. Give it another name.")
    with reach(options.settings(data_dir=data_dir, model=model)) as gallery:
        found = gallery.search(
            photo,
            id=id,
            text=text,
            replace=list(zip(replace or (), with_ or (), strict=True)),
            add=add or (),
            remove=remove or (),
            strict=strict,
            must=must or (),
            exclude=exclude or (),
            where=where or (),
            name=name,
            context=context,
            limit=limit,
            offset=offset,
            min_score=min_score,
            method=method,
        )
        if contact_sheet and found.hits:
            from codir.cli import sheet

            sheet.draw(contact_sheet, found.hits, gallery.preview, first=offset + 1)
    for warning in found.warnings:
        note(f"Warning: {warning}")
    if as_json:
        print(found.model_dump_json())
    else:
        _show(found, first=offset + 1)


def _show(found: "SearchResults", first: int) -> None:
    before, after = _names(found.query.labels), _names(found.query.edited_labels)
    if before:
        note(f"The photo shows: {before}")
    if after and after != before:
        note(f"Looking for: {after}")
    for edit in found.query.edits:
        if edit.by == "text":
            note(f"By text, and so only ranked: {edit.action} '{edit.word}'")
    if not found.hits:
        note("No photo matches.")
        return
    rows = [
        (str(place), f"{hit.score:.3f}", (*hit.sources, hit.name)[0], _names(hit.labels), hit.id)
        for place, hit in enumerate(found.hits, first)
    ]
    table(("", "score", "photo", "labels", "id"), rows)


def _names(labels: Sequence["Label"]) -> str:
    return ", ".join(label.label for label in labels)
