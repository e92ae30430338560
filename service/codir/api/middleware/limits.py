"""Bounds on how many requests wait, and on how much and how slowly each may send."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from codir.api.middleware.access import is_public
from codir.api.middleware.metrics import Metrics
from codir.api.problems import problem
from codir.settings import Settings

# A client that stalls would otherwise keep its place in the queue for good.
_SILENCE_SECONDS = 60


class LimitsMiddleware:
    """Refuses a request when the queue is full, or when its body is too large or too slow."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._queue_size, self._max_bytes = settings.queue_size, settings.max_bytes
        self._admitted = 0
        self._queued = metrics.queued
        self._too_large = (
            f"The request is over the limit of {settings.max_bytes:,} bytes. "
            "Send fewer or smaller files, or raise CODIR_MAX_BYTES."
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or is_public(scope["path"]) or scope["path"] == "/metrics":
            await self._app(scope, receive, send)
        elif int(Headers(scope=scope).get("content-length", 0)) > self._max_bytes:
            await problem(413, self._too_large)(scope, receive, send)
        elif self._admitted >= self._queue_size:
            full = f"The queue of {self._queue_size} requests is full. Try again in a moment."
            await problem(429, full)(scope, receive, send)
        else:
            self._admitted += 1
            try:
                with self._queued.track_inprogress():
                    await self._app(scope, self._bounded(receive), send)
            finally:
                self._admitted -= 1

    def _bounded(self, receive: Receive) -> Receive:
        """Wrap `receive`, so that a body that stalls or grows too large ends the request."""
        size, whole = 0, False

        # HTTPException is the one error that FastAPI lets through while it parses a body.
        async def bounded() -> Message:
            nonlocal size, whole
            if whole:  # Only the client's leaving is still to come, and may take any time.
                return await receive()
            try:
                async with asyncio.timeout(_SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                stalled = f"Nothing of the body came for {_SILENCE_SECONDS} s. Send it again."
                raise HTTPException(408, stalled) from None
            size += len(message.get("body", b""))
            whole = not message.get("more_body")
            if size > self._max_bytes:
                raise HTTPException(413, self._too_large)
            return message

        return bounded
