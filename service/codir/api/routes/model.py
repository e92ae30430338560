"""Routes for a collection's model, and its background work."""

from fastapi import Request, Response

from codir.api.callers import needs
from codir.api.pools import run
from codir.api.requests.collection import OpenGallery
from codir.api.requests.route import new_router
from codir.gallery.requests import MoveRequest
from codir.gallery.results import Jobs
from codir.runtime.bundle.manifest import Card

router = new_router("operations")


@router.get("/model")
@needs("read")
async def get_model(request: Request, gallery: OpenGallery, response: Response) -> Card:
    """The model's card, with the execution provider that really runs it.

    The header `Codir-Concurrency` says how many images it reads at once.
    """
    response.headers["Codir-Concurrency"] = str(gallery.concurrency)
    return await run(request, "lookups", gallery.card)


@router.put("/model")
async def move_model(request: Request, gallery: OpenGallery, body: MoveRequest) -> Card:
    """Move the collection to a shipped model, while everything goes on working.

    `GET /model` describes the old one, with the progress in `moving`, until that is null. The name
    of the model in use calls a move off.
    """
    return await run(request, "lookups", gallery.move, body.name, wait=False)


@router.get("/jobs")
@needs("write")
async def list_jobs(request: Request, gallery: OpenGallery) -> Jobs:
    """The background work: indexing, learning, comparing, previews and moves, and what failed."""
    return await run(request, "lookups", gallery.jobs)
