"""Blocking work runs in lanes of threads, so that one kind of request cannot starve another."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Literal, ParamSpec, TypeVar

from fastapi import Request

# The first three run the network. "uploads", "searches" and "index" wait for the index, which can
# be slow to answer, so what needs no index stays out of them.
Lane = Literal["photos", "uploads", "searches", "index", "lookups", "tables"]
_THREADS = {"index": 4, "lookups": 4, "tables": 2}
P = ParamSpec("P")
T = TypeVar("T")


class Lanes:
    def __init__(self, photos_at_once: Callable[[], int]) -> None:
        """`photos_at_once` is asked on first use, since only a loaded model can say."""
        self._photos_at_once = photos_at_once
        self._pools: dict[Lane, ThreadPoolExecutor] = {}

    def __getitem__(self, lane: Lane) -> ThreadPoolExecutor:
        if lane not in self._pools:
            # One thread more than the network runs, to have the next photo decoded.
            threads = _THREADS.get(lane) or self._photos_at_once() + 1
            self._pools[lane] = ThreadPoolExecutor(threads, lane)
        return self._pools[lane]

    def close(self) -> None:
        """Drop the work that waits, and wait for the work that runs."""
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)


async def run(
    request: Request, lane: Lane, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Wait for a thread of `lane`, and call `work` in it."""
    # The context carries the request's id into the log lines of the thread.
    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(
        request.app.state.lanes[lane], context.run, partial(work, *args, **kwargs)
    )
