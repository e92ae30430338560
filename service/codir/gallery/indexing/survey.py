"""Comparing a tree on disk with what is stored of it, by names, sizes and times alone."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from codir.runtime.imaging import walk
from codir.store.databases.interface import Database
from codir.store.metadata import printable
from codir.store.records import sources
from codir.store.records.record import Source


@dataclass(frozen=True)
class Found:
    """A photo's file, with the paths of its sidecar and, for a RAW file, of its JPEG."""

    source: Source
    sidecar: str | None
    twin: str | None
    known: Source | None

    @property
    def is_unchanged(self) -> bool:
        return self.source == self.known

    @property
    def has_same_bytes(self) -> bool:
        now, before = self.source, self.known
        return before is not None and (now.size, now.mtime_ns) == (before.size, before.mtime_ns)


class Survey:
    """Of a whole folder or, given `changed` paths in it, of the places where those lie."""

    def __init__(self, database: Database, folder: Path, changed: Sequence[Path] = ()) -> None:
        self._database, self._folder = database, folder
        with database.read() as records:
            roots = records.tallies("root")
        outer = (x for x in reversed(folder.parents) if printable(str(x)) in roots)
        self._root = next(outer, folder)
        changed = [path for path in changed if path.is_relative_to(folder)]
        # A path that is gone may have been a folder.
        trees = {path for path in changed if not os.path.isfile(path)}  # noqa: PTH113
        trees = trees if changed else {folder}
        self._trees = sorted(path for path in trees if trees.isdisjoint(path.parents))
        beside = {path.parent for path in changed if trees.isdisjoint(path.parents)}
        self._beside = sorted(path for path in beside if path.is_relative_to(folder))
        self._seen: set[str] = set()
        self._known = self._stored()
        with database.read() as records:
            self._ignored = sources.ignored_under(records, folder)
        self.skipped: Counter[str] = Counter()
        self.ignored = 0

    @property
    def exists(self) -> bool:
        """An unmounted drive may leave no folder behind, but then its files are known."""
        return bool(self._known or self._ignored) or self._folder.is_dir()

    def files(self) -> Iterator[Found]:
        for folder in self._folders():
            self.skipped += folder.skipped
            prefix = str(folder.path).rstrip(os.sep) + os.sep
            inner = "/".join(folder.path.parts[len(self._root.parts) :])
            name, root = printable(inner or self._root.name), printable(str(self._root))
            for photo in folder.photos:
                path = prefix + photo.name
                sidecar, twin = (x and prefix + x for x in (photo.sidecar, photo.twin))
                if path in self._ignored or twin in self._ignored:
                    self.ignored += 1
                elif status := _status(path):  # It may have gone since it was listed.
                    self._seen.add(path)
                    source = Source(path, *status, name, root, _companions(sidecar, twin))
                    known = self._known.get(path)
                    yield Found(_outermost(source, known), sidecar, twin, known)

    def missing(self) -> list[str]:
        """Ask once the changes are stored, since a file that moved is not missing."""
        if self._seen.issuperset(self._known):
            return []
        return [path for path in self._stored() if path not in self._seen and is_gone(path)]

    def _folders(self) -> Iterator[walk.Folder]:
        for path in self._beside:
            yield from walk.folders(self._folder, path, deep=False) if path.is_dir() else ()
        for path in self._trees:
            if path == self._folder or path.is_dir():
                yield from walk.folders(self._folder, path)

    def _stored(self) -> dict[str, Source]:
        found: dict[str, Source] = {}
        with self._database.read() as records:
            for path in self._trees:
                found |= sources.under(records, path) if path.parent not in self._beside else {}
            for path in self._beside:
                trees = tuple(f"{tree}{os.sep}" for tree in self._trees)
                for file, source in sources.under(records, path).items():
                    if os.path.dirname(file) == str(path) or file.startswith(trees):  # noqa: PTH120
                        found[file] = source
        return found


def is_gone(path: str) -> bool:
    """A file that cannot be looked at, for want of permission, is not gone."""
    try:
        Path(path).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _status(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116  A Path for each file would double a rescan's time.
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _companions(*paths: str | None) -> str:
    """Changes whenever a sidecar or a twin comes, changes or goes."""
    return "|".join(str(_status(path)) if path else "" for path in paths)


def _outermost(source: Source, known: Source | None) -> Source:
    """The first format kept no roots, but a longer `folder` shows that there is an outer one."""
    if known and not known.root and known.folder.count("/") > source.folder.count("/"):
        return replace(source, folder=known.folder, root="")
    return source
