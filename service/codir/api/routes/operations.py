"""Routes for probes and operators."""

import asyncio
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from codir.api.pools import run
from codir.api.requests import images as inputs
from codir.api.requests.images import gallery_of
from codir.errors import InvalidInput
from codir.runtime.bundle.manifest import Card

router = APIRouter(tags=["operations"])

_NAME = {"type": "string", "description": "`small` or `accurate`."}
_MOVE = {"schema": {"type": "object", "properties": {"name": _NAME}, "required": ["name"]}}


class Status(BaseModel):
    status: Literal["ok"]


@router.get("/health")
@router.head("/health", include_in_schema=False)
async def get_health() -> Status:
    """Answers as long as the process lives, whatever else it is doing."""
    return Status(status="ok")


@router.get("/ready")
@router.head("/ready", include_in_schema=False)
async def get_ready(request: Request) -> Status:
    """200 once the model is loaded and the index answers; 503 until then."""
    # In no pool, so that a busy service is not taken for a broken one.
    await asyncio.to_thread(gallery_of(request).check)
    return Status(status="ok")


@router.get("/model")
async def get_model(request: Request) -> Card:
    """The model's card, with the execution provider that really runs it."""
    return await run(request, "lookups", gallery_of(request).card)


@router.put("/model", openapi_extra=inputs.body({"application/json": _MOVE}))
async def move_model(request: Request) -> Card:
    """Move the collection to a shipped model, while everything goes on working.

    `GET /model` describes the old one, with the progress in `moving`, until that is null. The name
    of the model in use calls a move off.
    """
    gallery = gallery_of(request)
    told = await inputs.json_body(request)
    if not isinstance(told, dict) or told.keys() != {"name"} or not isinstance(told["name"], str):
        raise InvalidInput('Send the name of a shipped model: {"name": "accurate"}.')
    return await run(request, "lookups", gallery.move, told["name"], wait=False)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Figures for Prometheus."""
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)
