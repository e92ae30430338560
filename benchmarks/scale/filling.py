"""How fast records are stored, and how long a search waits meanwhile."""

import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from threadpoolctl import threadpool_limits

from codir.store.index.filters import EVERYTHING
from codir.store.index.ranking import ranked

BATCH_SIZE = 512  # Twice the most that `codir index` stores at once. A search waits for one batch.
SHOWN_EVERY = 50_000
PAUSE_SECONDS = 0.05
SEARCH_EVERY = 20


def make(maker, start, size, queue):
    with threadpool_limits(1):
        for first in range(start, size, BATCH_SIZE):
            queue.put([maker.record(n) for n in range(first, min(first + BATCH_SIZE, size))])


def batches(maker, start, size):
    """Made in another process, as the network's work would be done beside Python's."""
    context = multiprocessing.get_context("spawn")
    queue = context.Queue(16)
    process = context.Process(target=make, args=(maker, start, size, queue), daemon=True)
    process.start()
    try:
        for _ in range(start, size, BATCH_SIZE):
            yield queue.get(timeout=120)
    finally:
        process.kill()
        process.join()


@contextmanager
def searching(collection, vector):
    """The seconds that each question took, in a list that grows until the block ends.

    Between searches it asks for one image, which waits for the same things and costs far less. So
    a stall can be longer than what is measured by one pause at most.
    """
    waits, done = [], threading.Event()

    def ask():
        while not done.wait(PAUSE_SECONDS):
            began = time.perf_counter()
            if len(waits) % SEARCH_EVERY:
                collection.index().page(EVERYTHING, 0, 1)
            else:
                ranked(collection.index(), vector, EVERYTHING, 10)
            waits.append(time.perf_counter() - began)

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield waits
        finally:
            done.set()
        asking.result()


def grow(collection, size, maker, exact):
    """Store records until there are `size`. Yield the figures so far, now and then."""
    with collection.database.read() as records:
        start = stored = records.tally("image")
    if start >= size:
        return
    collection.check()
    began, storing = time.perf_counter(), 0.0

    def figures():
        return {
            "records": stored,
            "elapsed_s": round(time.perf_counter() - began, 1),
            "stored_per_s": round((stored - start) / storing),  # Counts the time inside writes.
            "questions": len(waits),
            "longest_wait_s": round(max(waits, default=0), 2),
            "waits_over_half_a_second": sum(wait > 0.5 for wait in waits),
        }

    vector = maker.record(0).content.analysis.vector.tolist()
    with searching(collection, vector) as waits, closing(batches(maker, start, size)) as made:
        for batch in made:
            before = time.perf_counter()
            with collection.write() as records:
                for record in batch:
                    records.save(record, b"")
            storing += time.perf_counter() - before
            exact.add(batch)
            stored += len(batch)
            if stored % SHOWN_EVERY < len(batch) or stored == size:
                yield figures()
