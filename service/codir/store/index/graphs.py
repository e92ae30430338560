"""Graphs are built beside the live index: on a copy of one part, which then takes its place.

Qdrant Edge answers nothing while it builds, and lets only one process open a shard.
"""

import logging
import threading
import time

from codir.files import sync
from codir.store.index.engine import Engine, EngineFailed
from codir.store.index.interface import Point
from codir.store.index.parts import Changes, Part, Parts

log = logging.getLogger(__name__)

LEAST_CHANGES = 10_000  # Points written since a build are searched exactly until then.
QUIET_SECONDS = 3  # A write while a part is being copied would spoil the copy.
MOST_MISSED = 500  # Searches wait while the copy catches up on these.
RETRY_SECONDS = 600
NICENESS = 10  # A build takes the time that requests leave.


class Build:
    def __init__(self, part: Part, copy: Part) -> None:
        self.part, self.copy = part, copy
        self.missed: dict[int, Point | None] = {}
        self.copied = self.cancelled = False
        # Not the copy's own engine, since a process cannot take its priority back.
        self._worker = Engine(copy.folder)

    def run(self) -> None:
        try:
            self._worker.call("copy", str(self.part.folder))
            self.copied = True
            self._worker.call("optimize", NICENESS)
        finally:
            self._worker.stop()
        for written in [*self.copy.folder.rglob("*"), self.copy.folder]:
            sync(written)
        if problem := self.copy.engine.call("load"):
            raise EngineFailed(problem)

    def miss(self, changes: Changes) -> None:
        self.missed |= changes
        if not self.copied or len(self.missed) > MOST_MISSED:
            self.cancel()

    def cancel(self) -> None:
        self.cancelled = True
        self._worker.kill()
        self.copy.engine.kill()


class Builder:
    """One build at a time, on a thread that lives while any is due.

    `turn` is the index's lock, which the caller of each method holds.
    """

    def __init__(self, parts: Parts, turn: threading.Condition) -> None:
        self._parts, self._turn = parts, turn
        self._running = False
        self._failed_until = 0.0
        self._build: Build | None = None

    def start_if_due(self) -> None:
        if not self._running and self._due():
            threading.Thread(target=self._run, name="graphs", daemon=True).start()
            self._running = True

    def before_write(self, part: Part, changes: Changes) -> None:
        if self._build and self._build.part is part:
            self._build.miss(changes)

    def cancel(self) -> None:
        if self._build:
            self._build.cancel()
        self._turn.notify_all()

    def wait(self) -> None:
        self._turn.wait_for(lambda: not self._running)

    def _due(self) -> list[Part]:
        filled = (x for x in self._parts if x.fullness >= 1 or x is not self._parts.last)
        return [part for part in filled if part.changes >= LEAST_CHANGES]

    def _run(self) -> None:
        while build := self._next():
            unused = build.copy
            try:
                build.run()
                with self._turn:
                    if not build.cancelled:
                        self._change_over(build)
                        unused = build.part
            except (EngineFailed, OSError) as error:
                if not build.cancelled:
                    self._put_off(error)
            unused.remove()

    def _next(self) -> Build | None:
        with self._turn:
            self._build = None
            while due := self._due():
                part = min(due, key=lambda x: x.written_at)
                rested = max(part.written_at + QUIET_SECONDS, self._failed_until)
                if (rest := rested - time.monotonic()) > 0:
                    self._turn.wait(min(rest, QUIET_SECONDS))  # Another may fall due meanwhile.
                    continue
                try:
                    part.flush()
                    self._build = Build(part, self._parts.new(part.first))
                    return self._build
                except (EngineFailed, OSError) as error:
                    self._put_off(error)
            self._running = False
            self._turn.notify_all()
            return None

    def _change_over(self, build: Build) -> None:
        """Until the list names the copy, a kill leaves the part as it was."""
        self._build = None
        build.copy.write(build.missed)
        build.copy.flush()
        self._parts.put(build.copy)
        log.info("Built the graph of %d images.", build.copy.points)

    def _put_off(self, error: Exception) -> None:
        log.warning("A graph could not be built, so searches are slower for now: %s", error)
        self._failed_until = time.monotonic() + RETRY_SECONDS
