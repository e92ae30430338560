"""Doing work in batches on several threads, with the results in order."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, ParamSpec, TypeVar

from codir.errors import InvalidInput

Item = TypeVar("Item")
Done = TypeVar("Done")
P = ParamSpec("P")

# Work goes on while the caller writes: by up to so many batches a thread, and so many images.
_BATCHES_AHEAD, _IMAGES_AHEAD = 8, 512


def attempt(work: Callable[P, Done], *args: P.args, **kwargs: P.kwargs) -> Done | InvalidInput:
    """Return what `work` gives, or the InvalidInput that it raises."""
    try:
        return work(*args, **kwargs)
    except InvalidInput as error:
        return type(error)(*error.args)  # Without its traceback, which holds the file's bytes.


def advance(
    items: Sequence[Any], kind: type[Item], stage: Callable[[list[Item]], Sequence[Any]]
) -> list[Any]:
    """Return the items with those of one `kind` replaced by what a `stage` makes of them together.

    The others keep their places: they have failed, or need no more work.
    """
    waiting = [item for item in items if isinstance(item, kind)]
    results = iter(stage(waiting) if waiting else ())
    return [next(results) if isinstance(item, kind) else item for item in items]


def in_order(
    work: Callable[[list[Item]], Sequence[Done]], items: Iterable[Item], threads: int, size: int
) -> Generator[Done, None, None]:
    """Yield each item's result. `work` does a batch of up to `size`, in one of so many `threads`.

    The threads and their queue are this call's own. So if `work` hands each batch to a pool that
    others share, another caller's batch is the next to run there, however many items wait here.
    """
    batches = _cut(iter(items), threads, size)
    feeders = ThreadPoolExecutor(threads, "codir-feeder")
    running: deque[Future[Sequence[Done]]] = deque()

    def start(count: int) -> None:
        running.extend(feeders.submit(work, batch) for batch in islice(batches, count))

    try:
        start(max(2 * threads, min(_BATCHES_AHEAD * threads, _IMAGES_AHEAD // size)))
        while running:
            results = running.popleft().result()
            start(1)
            yield from results
    finally:
        feeders.shutdown(wait=False, cancel_futures=True)


def _cut(items: Iterator[Item], threads: int, batch_size: int) -> Iterator[list[Item]]:
    """Yield full batches, and at the end smaller ones, so that a few items use every thread."""
    while taken := [*islice(items, threads * batch_size)]:
        size = math.ceil(len(taken) / threads)
        yield from (taken[start : start + size] for start in range(0, len(taken), size))
