"""The embedded index on disk: a folder for each part, and one file that lists those in use."""

import json
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from codir.files import replacing
from codir.store.index.engine import Engine
from codir.store.index.interface import Point

Changes = Mapping[int, Point | None]
"""Points by number, with None for one that is deleted."""


class Part:
    """The points from number `first` up to the next part's, with an engine of their own."""

    # A graph of twice as many answers faster, but loses too many hits of a swap with no filter.
    POINTS = 50_000

    def __init__(self, first: int, folder: Path, changes: int = 0) -> None:
        self.first, self.folder, self.engine = first, folder, Engine(folder)
        self.points = 0
        self.changes = changes  # Since its graphs were built.
        self.written_at = time.monotonic()
        self._flushed = True

    @property
    def fullness(self) -> float:
        return self.points / self.POINTS

    def write(self, changes: Changes) -> None:
        points = [tuple(point) for point in changes.values() if point]
        deleted = [number for number, point in changes.items() if not point]
        self.points = self.engine.call("write", points, deleted)
        self.changes += len(changes)
        self.written_at, self._flushed = time.monotonic(), False

    def flush(self) -> None:
        if not self._flushed:
            self.engine.call("flush")
            self._flushed = True

    def remove(self) -> None:
        self.engine.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Parts:
    """In the order of their numbers, and none while the index is not open."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._file = folder, folder / "parts.json"
        self.revision = 0
        self._parts: list[Part] = []

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts)

    @property
    def last(self) -> Part:
        return self._parts[-1]

    def holding(self, number: int) -> Part:
        return next(part for part in reversed(self._parts) if part.first <= number)

    def new(self, first: int) -> Part:
        """No name comes twice, so a process that outlives its service harms nothing in use."""
        return Part(first, self.folder / uuid.uuid4().hex)

    def put(self, part: Part) -> None:
        """Use `part` from now on, in place of any with the same first number."""
        others = [x for x in self._parts if x.first != part.first]
        parts = sorted([*others, part], key=lambda x: x.first)
        self._list(self.revision, map(_row, parts))
        self._parts = parts

    def save(self, revision: int) -> None:
        self._list(revision, map(_row, self._parts))

    def open(self) -> str | None:
        """Start the engines, or say what is wrong with the index."""
        try:
            if (self.folder / "segments").is_dir():
                self._adopt()
            listed = json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError) as error:
            return str(error)
        self.revision = listed["revision"]
        self._parts = [Part(x, self.folder / name, changes) for x, name, changes in listed["parts"]]
        for unused in {*self.folder.glob("*/")} - {part.folder for part in self}:
            shutil.rmtree(unused, ignore_errors=True)
        for part in self:
            part.engine.ask("load")
        for part in self:
            if problem := part.engine.answer():
                self.stop()
                return problem
            part.points = part.engine.call("points")
        return None

    def stop(self) -> None:
        parts, self._parts, self.revision = self._parts, [], 0
        for part in parts:
            part.engine.stop()

    def _list(self, revision: int, rows: Iterable[tuple[int, str, int]]) -> None:
        with replacing(self._file) as draft:
            draft.write_text(json.dumps({"revision": revision, "parts": [*rows]}))
        self.revision = revision

    def _adopt(self) -> None:
        """Release 0.1 kept one shard in the folder itself. `segments` goes last, for a retry."""
        part, segments = self.folder / "first", self.folder / "segments"
        part.mkdir(exist_ok=True)
        self._list(0, [(0, part.name, 0)])
        for entry in [*{*self.folder.iterdir()} - {part, segments, self._file}, segments]:
            entry.rename(part / entry.name)


def _row(part: Part) -> tuple[int, str, int]:
    return part.first, part.folder.name, part.changes
