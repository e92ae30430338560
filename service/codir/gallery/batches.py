"""Doing work in batches on a pool of threads that others share, with the results in order."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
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
    work: Callable[[list[Item]], Sequence[Done]],
    items: Iterable[Item],
    pool: Executor,
    threads: int,
    batch_size: int,
) -> Generator[tuple[Item, Done], None, None]:
    """Yield each item with its result. `work` does a batch, on one of the `pool`'s `threads`.

    The pool is given no more batches than it has threads. The rest wait in a queue of this call's
    own, so another caller's batch is the next to run, however many items there are here.
    """
    batches = _cut(iter(items), threads, batch_size)
    feeders = ThreadPoolExecutor(threads, "codir-feeder")
    running: deque[tuple[list[Item], Future[Sequence[Done]]]] = deque()

    def on_the_pool(batch: list[Item]) -> Sequence[Done]:
        return pool.submit(work, batch).result()

    def start(count: int) -> None:
        running.extend((x, feeders.submit(on_the_pool, x)) for x in islice(batches, count))

    try:
        start(max(2 * threads, min(_BATCHES_AHEAD * threads, _IMAGES_AHEAD // batch_size)))
        while running:
            batch, future = running.popleft()
            results = future.result()
            start(1)
            yield from zip(batch, results, strict=True)
    finally:
        feeders.shutdown(wait=False, cancel_futures=True)


def _cut(items: Iterator[Item], threads: int, batch_size: int) -> Iterator[list[Item]]:
    """Yield full batches, and at the end smaller ones, so that a few items use every thread."""
    while taken := [*islice(items, threads * batch_size)]:
        size = math.ceil(len(taken) / threads)
        yield from (taken[start : start + size] for start in range(0, len(taken), size))
