"""What runs beside the requests, from the service's start to its stop."""

import asyncio
import ctypes
import logging
import os
import platform
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import FastAPI

log = logging.getLogger(__name__)
_CLOSE_SECONDS = 5
_TRIM_SECONDS = 5


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Start loading the gallery, and close it and the pools when the service stops."""
    app.state.loader.start()
    trimming = asyncio.create_task(_trim_heap())
    with suppress(asyncio.CancelledError):  # A second Ctrl+C skips the drain, but not the rest.
        yield
    trimming.cancel()
    try:
        async with asyncio.timeout(_CLOSE_SECONDS):
            await asyncio.to_thread(app.state.loader.stop)
            await asyncio.to_thread(app.state.pools.close)
    except TimeoutError:
        # A thread cannot be interrupted, and Python would wait out a table fit of many minutes.
        # Every write is whole or absent after a kill, so this loses nothing that was acknowledged.
        log.warning("Stopped with work unfinished. It can be sent again.")
        os._exit(0)


async def _trim_heap() -> None:
    """Hand freed memory back now and then, or glibc would keep each thread's worst peak."""
    if platform.libc_ver()[0] != "glibc":
        return
    trim = ctypes.CDLL(None).malloc_trim
    while True:
        await asyncio.sleep(_TRIM_SECONDS)
        await asyncio.to_thread(trim, ctypes.c_size_t(0))
