"""Routes for probes and operators."""

import asyncio
from typing import Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from codir.api.pools import run
from codir.api.requests.images import OpenGallery
from codir.api.requests.route import new_router
from codir.gallery.requests import MoveRequest
from codir.gallery.results import Jobs
from codir.runtime.bundle.manifest import Card

router = new_router("operations")


class Status(BaseModel):
    status: Literal["ok"]


@router.get("/health")
@router.head("/health", include_in_schema=False)
async def get_health() -> Status:
    """Answers as long as the process lives, whatever else it is doing."""
    return Status(status="ok")


@router.get("/ready")
@router.head("/ready", include_in_schema=False)
async def get_ready(gallery: OpenGallery) -> Status:
    """200 once the model is loaded and the index answers; 503 until then."""
    # In no pool, so that a busy service is not taken for a broken one.
    await asyncio.to_thread(gallery.check)
    return Status(status="ok")


@router.get("/model")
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
async def list_jobs(request: Request, gallery: OpenGallery) -> Jobs:
    """The background work: indexing, learning, comparing, previews and moves, and what failed."""
    return await run(request, "lookups", gallery.jobs)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Figures for Prometheus."""
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)
