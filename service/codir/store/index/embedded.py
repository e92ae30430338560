"""The index in Qdrant Edge, in parts, so that each can get its graph while the others answer."""

import heapq
import logging
import shutil
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from codir.errors import Unavailable
from codir.store.index import graphs
from codir.store.index.engine import EngineFailed
from codir.store.index.filters import EVERYTHING, Filter
from codir.store.index.interface import MOST_LABELS, PAYLOAD_INDEXES, SEARCH_WIDTH, Match, Point
from codir.store.index.parts import Part, Parts

log = logging.getLogger(__name__)

# A flush waits for the disk dozens of times. Until the next one the notes stay, and a start
# replays them.
FLUSH_EVERY = 256


class EmbeddedIndex:
    def __init__(self, folder: Path) -> None:
        # The engine promises no format, so another version of it gets a new index.
        self.place = f"qdrant-edge {version('qdrant-edge-py')}"
        self._turn = threading.Condition()
        self._parts = Parts(folder)
        self._builder = graphs.Builder(self._parts, self._turn)
        self._next: Part | None = None
        self._open = False
        self.seen = self._unflushed = 0

    def exists(self) -> bool:
        if self._open:
            return True
        with self._guarded():
            if not self._open and self._parts.folder.is_dir():
                if problem := self._parts.open():
                    log.warning("The index cannot be opened: %s", problem)
                self._open = not problem
                self._builder.start_if_due()
            return self._open

    def reset(self, vector_size: int) -> None:
        with self._guarded():
            self._stop()
            shutil.rmtree(self._parts.folder, ignore_errors=True)
            self._prepare_part(vector_size)
            self._begin_part(0)
            self._open = True

    def revision(self) -> int:
        return self._parts.revision

    def write(
        self, points: Sequence[Point], deleted: Sequence[int], note: int = 0, revision: int = 0
    ) -> bool:
        with self._using():
            if points:
                self._make_room(max(points, key=lambda point: point.number))
            changes = {point.number: point for point in points} | dict.fromkeys(deleted)
            for part, its in self._by_part(changes).items():
                self._builder.before_write(part, its)
                part.write(its)
            self._unflushed += len(changes)
            durable = self._unflushed >= FLUSH_EVERY and self._flush(revision)
            self.seen, self._unflushed = (0, 0) if durable else (note, self._unflushed)
            self._builder.start_if_due()
            return durable

    def nearest(
        self,
        vector: list[float],
        selection: Filter,
        limit: int,
        factors: bool = False,
        width: int = SEARCH_WIDTH,
    ) -> list[Match]:
        with self._using():
            found = chain(*self._ask_all("nearest", vector, selection, limit, width))
            best = dict(heapq.nlargest(limit, found, key=lambda hit: hit[1]))
            payloads = dict(chain(*self._ask_all("factors", [*best]))) if factors else {}
        return [Match.of(number, score, payloads.get(number)) for number, score in best.items()]

    def page(self, selection: Filter, first: int, limit: int) -> list[int]:
        numbers: list[int] = []
        with self._using():
            start = self._parts.holding(first).first
            for part in self._parts:
                if part.first >= start and len(numbers) < limit:
                    numbers += part.engine.call("page", selection, first, limit - len(numbers))
        return numbers

    def count(self, selection: Filter) -> int:
        return sum(self._ask_all("count", selection))

    def label_counts(self, selection: Filter) -> dict[str, int]:
        counts = self._ask_all("facet", "labels", selection, MOST_LABELS)
        return dict(sum(map(Counter[str], counts), Counter[str]()))

    def wait_for_graphs(self) -> None:
        with self._turn:
            self._builder.wait()

    def close(self) -> None:
        """A build is given up, and the next start takes it up again."""
        with self._turn:
            with suppress(Unavailable):
                self._ask_all("close")
            self._stop()
            self._builder.wait()

    def _make_room(self, newest: Point) -> None:
        """Once the last part is full, a number above all of its own begins the next."""
        last = self._parts.last
        if last.fullness >= 0.97 and not last.engine.call("page", EVERYTHING, newest.number, 1):
            self._prepare_part(len(newest.vector))  # Early, so that no search waits for it.
            if last.fullness >= 1:
                last.flush()  # Or a crash could bring back a point that is no longer its own.
                self._begin_part(newest.number)

    def _prepare_part(self, vector_size: int) -> None:
        if not self._next:
            self._next = self._parts.new(0)
            # A change need not add a point, and the last write can overfill a part.
            least, most = graphs.LEAST_CHANGES // 2, Part.POINTS * 11 // 10
            self._next.engine.ask("create", vector_size, PAYLOAD_INDEXES, least, most)

    def _begin_part(self, first: int) -> None:
        assert self._next
        self._next.engine.answer()
        self._next.first = first
        self._parts.put(self._next)
        self._next = None

    def _by_part(self, changes: Mapping[int, Point | None]) -> dict[Part, dict[int, Point | None]]:
        parts: dict[Part, dict[int, Point | None]] = defaultdict(dict)
        for number, point in changes.items():
            parts[self._parts.holding(number)][number] = point
        return parts

    def _flush(self, revision: int) -> bool:
        """False on a full disk, and then the notes stay."""
        for part in self._parts:
            part.flush()
        with suppress(OSError):
            self._parts.save(revision)
            return True
        return False

    def _ask_all(self, method: str, *arguments: Any) -> list[Any]:
        """The parts work at the same time."""
        with self._using():
            for part in self._parts:
                part.engine.ask(method, *arguments)
            return [part.engine.answer() for part in self._parts]

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._guarded():
            if not self._open:  # It failed for another thread. No parts would mean no hits.
                raise EngineFailed("its process ended")
            yield

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except (EngineFailed, OSError) as error:
                self._stop()  # Whatever state it is in, the next call starts from the disk.
                raise Unavailable(
                    f"The search index failed: {error}. No image is lost. "
                    f"Check the free space in {self._parts.folder.parent} and try again. "
                    "If it keeps failing, `codir reindex` rebuilds it."
                ) from None
            except BaseException:
                self._stop()  # After Ctrl-C, the answer on its way would reach the next caller.
                raise

    def _stop(self) -> None:
        self._open = False
        self.seen = self._unflushed = 0
        self._builder.cancel()
        self._parts.stop()
        if self._next:
            self._next.engine.stop()
            self._next = None
