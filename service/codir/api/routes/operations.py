"""Routes for probes and operators."""

from typing import Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from codir.api.requests.route import new_router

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
async def get_ready(request: Request) -> Status:
    """200 once the model is loaded and the index answers; 503 until then."""
    await request.app.state.loader.check()
    return Status(status="ok")


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Figures for Prometheus."""
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)
