"""Letting the pages of the listed origins call the service."""

import logging

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp

from codir.settings import Settings

log = logging.getLogger(__name__)

# What another origin's script may read, beside the headers that it always may.
_EXPOSED_HEADERS = (
    *("Codir-Concurrency", "Codir-Count", "Codir-Deletion", "Codir-Warnings"),
    *("Codir-Warning-Count", "Content-Disposition", "ETag", "Retry-After", "X-Request-Id"),
)


class ListedOrigins(CORSMiddleware):
    """CORS for CODIR_ALLOWED_ORIGINS. It logs each refusal, since a page is not told why."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        super().__init__(
            app,
            allow_origins=settings.allowed_origins.split(","),
            allow_methods=["GET", "POST", "PUT", "PATCH", "DELETE"],
            allow_headers=["*"],  # Any that it asks for. No cookie is ever read.
            expose_headers=_EXPOSED_HEADERS,
        )

    def preflight_response(self, request_headers: Headers) -> Response:
        if not self.is_allowed_origin(origin := request_headers["origin"]):
            log.warning("The origin %.200r is not in CODIR_ALLOWED_ORIGINS.", origin)
        return super().preflight_response(request_headers)
