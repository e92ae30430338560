"""Routes that list, teach, review and remove labels."""

from typing import Annotated

from fastapi import Path, Request

from codir.api.callers import needs
from codir.api.pools import Pool, run
from codir.api.requests.collection import OpenGallery
from codir.api.requests.route import Params, new_router
from codir.gallery.requests import Filters, ReviewRequest, SuggestionsRequest, TeachRequest
from codir.gallery.results import LabelCounts, LabelState, Review, Suggestions

router = new_router("labels")

Name = Annotated[str, Path(description="A label.", examples=["our sofa"])]


@router.get("/labels")
@needs("read")
async def list_labels(
    request: Request, gallery: OpenGallery, query: Params[Filters]
) -> LabelCounts:
    """Every label, and how many stored images carry it: of all, or of those that match."""
    pool: Pool = "index" if any(query.keywords().values()) else "lookups"
    return await run(request, pool, gallery.labels, **query.keywords())


# As a path, so that an empty name or one with a slash is told what is wrong with it.
@router.put("/labels/{name:path}")
@needs("write")
async def teach_label(
    request: Request, gallery: OpenGallery, name: Name, body: TeachRequest
) -> LabelState:
    """Mark images yes or no for a label. A new name makes a taught label.

    A vocabulary word that was switched off is on again.

    Marks add to those already there. The other images follow in the background, until `ready`.

    ```sh
    curl -X PUT -d '{"yes": ["sofa-1"]}' 'http://127.0.0.1:8000/labels/our%20sofa'
    ```
    """
    if (body.description or "").strip() and gallery.text_tower_pending:
        await run(request, "text", gallery.prepare_text)  # Other requests keep their threads.
    return await run(request, "index", gallery.teach, name, **body.keywords(), wait=False)


@router.get("/labels/{name}")
@needs("read")
async def get_label(request: Request, gallery: OpenGallery, name: Name) -> LabelState:
    """A label, its marks, and whether every stored image reflects them."""
    return await run(request, "lookups", gallery.label, name)


@router.delete("/labels/{name}", status_code=204)
@needs("write")
async def delete_label(request: Request, gallery: OpenGallery, name: Name) -> None:
    """Remove a taught label and its marks, or switch a vocabulary word off.

    A `PUT` switches the word on again. The model's own labels cannot be removed.
    """
    await run(request, "learning", gallery.delete_label, name)


@router.get("/labels/{name}/review")
@needs("write")
async def review_label(
    request: Request, gallery: OpenGallery, name: Name, query: Params[ReviewRequest]
) -> Review:
    """The unmarked images whose yes or no would teach the most."""
    return await run(request, "learning", gallery.review, name, **query.keywords())


@router.get("/suggestions")
@needs("write")
async def list_suggestions(
    request: Request, gallery: OpenGallery, query: Params[SuggestionsRequest]
) -> Suggestions:
    """Groups of photos of one kind that no label describes, the largest first."""
    return await run(request, "learning", gallery.suggestions, **query.keywords())
