"""Blocking work runs in pools of threads, so that one kind of request cannot starve another."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Literal, ParamSpec, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

# The first three run the network. "uploads", "searches" and "index" wait for the index, which can
# be slow to answer, so what needs no index stays out of them.
Pool = Literal[
    "photos",
    "uploads",
    "searches",
    "index",
    "lookups",
    "previews",
    "learning",
    "text",
    "tables",
    "fits",
]
_THREADS = {
    "index": 4,
    "lookups": 4,
    "previews": 4,
    "learning": 4,
    "text": 4,
    "tables": 2,
    "fits": 2,
}
P = ParamSpec("P")
T = TypeVar("T")


class Pools:
    """A thread pool for each kind of work, made on first use."""

    def __init__(self, photos_at_once: Callable[[], int]) -> None:
        """`photos_at_once` is asked on first use, since only a loaded model can say."""
        self._photos_at_once = photos_at_once
        self._pools: dict[Pool, ThreadPoolExecutor] = {}

    def __getitem__(self, pool: Pool) -> ThreadPoolExecutor:
        if pool not in self._pools:
            # One thread more than the network runs, to have the next photo decoded.
            threads = _THREADS.get(pool) or self._photos_at_once() + 1
            self._pools[pool] = ThreadPoolExecutor(threads, pool)
        return self._pools[pool]

    def close(self) -> None:
        """Drop the work that waits, and wait for the work that runs."""
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)


async def run(
    request: Request, pool: Pool, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Call `work` in a thread of `pool`, unless the client leaves first. Read the body before."""
    # The context carries the request's id into the log lines of the thread.
    context = contextvars.copy_context()
    job = request.app.state.pools[pool].submit(context.run, partial(work, *args, **kwargs))
    watching = asyncio.create_task(_drop_if_abandoned(request, job))
    try:
        return await asyncio.wrap_future(job)
    except asyncio.CancelledError:
        if watching.done():
            raise ClientDisconnect from None
        raise
    finally:
        watching.cancel()


async def _drop_if_abandoned(request: Request, job: Future[Any]) -> None:
    """Cancel a job when its client leaves. One that has begun runs to its end."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    job.cancel()
