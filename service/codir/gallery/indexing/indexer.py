"""Runs a gallery's folder scans. Across processes and hosts, one leads at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from codir.gallery.indexing.jobs import Job
from codir.gallery.indexing.scan import Scan
from codir.gallery.moving.gate import Gate
from codir.gallery.parts import Parts
from codir.gallery.results import Indexing
from codir.store.databases.interface import Busy

LOCK = "indexing"


class Indexer:
    def __init__(self, parts: Parts, gate: Gate) -> None:
        self._parts, self._collection, self._gate = parts, parts.collection, gate
        self._closing = threading.Event()
        self._turn = threading.RLock()
        self.progress = Indexing()
        self.leading = False

    @property
    def closed(self) -> bool:
        return self._closing.is_set()

    def run(self, job: Job, progress: Callable[[Indexing], object] | None = None) -> Indexing:
        with self._turn, ExitStack() as held:
            scan = Scan(self._parts, job)

            def lead() -> bool:
                if not self.leading:
                    with suppress(Busy):
                        held.enter_context(self._collection.database.lock(LOCK))
                        self.leading = True
                return self.leading

            try:
                for _ in held.enter_context(closing(scan.steps(lead))):
                    self.progress = scan.progress(running=True)
                    if progress:
                        progress(self.progress)
                    if self._closing.is_set():
                        break
            finally:
                self.progress, self.leading = scan.progress(running=False), False
            return self.progress

    def index_files(self, root: Path, files: list[Path]) -> None:
        """Index just these files, without waiting for a scan that may run for hours."""
        job = Job(folders=[root], changed=files)
        with self._gate.passing():
            Scan(self._parts, job).only_changed()

    @contextmanager
    def idle(self, seconds: float) -> Iterator[bool]:
        """Keeps scans from starting. Gives False if one has not ended in time."""
        with ExitStack() as held:
            if ended := self._turn.acquire(timeout=seconds):
                held.callback(self._turn.release)
            yield ended

    def close(self) -> None:
        """Stop a scan after its current batch, and wait for that."""
        self._closing.set()
        with self._turn:
            pass
