"""Comparing a tree on disk with what is stored of it, by names, sizes and times alone."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from codir.gallery.indexing.drives import is_gone, is_mount_point
from codir.runtime.imaging import walk
from codir.runtime.imaging.version import READER_VERSION
from codir.store.databases.interface import Database
from codir.store.metadata import printable
from codir.store.records import exclusions, sources
from codir.store.records.record import Source


@dataclass(frozen=True)
class FoundFile:
    """A photo's file as it is now, and as it was `stored`."""

    source: Source
    photo: walk.Photo
    paired_jpeg: str | None  # For a RAW file, the path of the JPEG of the same name.
    stored: Source | None

    @property
    def is_unchanged(self) -> bool:
        return self.source == self.stored

    @property
    def has_same_bytes(self) -> bool:
        """Whether the size and times, as far as they were stored, are what they were."""
        return self.stored is not None and self.stored.has_status(self.source.status)


class FolderDiff:
    """The differences in a whole folder or, given `changed` paths in it, where those lie.

    The public attributes fill up as `files` walks the tree.
    """

    def __init__(self, database: Database, folder: Path, changed: Sequence[Path] = ()) -> None:
        self._database, self._folder = database, folder
        with database.read() as records:
            roots = records.tallies("root")
            self._excluded = {(x.path, x.status) for x in exclusions.files_under(records, folder)}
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
        self._stored = self._read_stored()
        self.skipped: Counter[str] = Counter()
        self.ignored = 0
        self.refused_links: list[Path] = []
        self.mount_points: set[Path] = set()

    @property
    def exists(self) -> bool:
        """Whether the folder is there, or is known: an unmounted drive may leave none behind."""
        return bool(self._stored or self._excluded) or self._folder.is_dir()

    def files(self) -> Iterator[FoundFile]:
        """Yield every photo's file, but for excluded ones that have not changed."""
        for folder in self._folders():
            self.skipped += folder.skipped
            self.refused_links += [folder.path / name for name in folder.refused]
            if is_mount_point(folder.path):
                self.mount_points.add(folder.path)
            prefix = str(folder.path).rstrip(os.sep) + os.sep
            inner = "/".join(folder.path.parts[len(self._root.parts) :])
            name, root = printable(inner or self._root.name), printable(str(self._root))
            for photo in folder.photos:
                path = prefix + photo.name
                if (status := file_status(path)) is None:  # It has gone since it was listed.
                    continue
                stored = self._stored.get(path)
                if stored is None and (path, status) in self._excluded:
                    self.ignored += 1
                    continue
                self._seen.add(path)
                jpeg = photo.paired_jpeg and prefix + photo.paired_jpeg
                source = Source(path, *status, name, root, _companions(prefix, photo))
                yield FoundFile(_under_outermost_root(source, stored), photo, jpeg, stored)

    def unseen(self) -> list[str]:
        """Return the paths of the stored files that the walk did not come across."""
        return [*self._stored.keys() - self._seen]

    def missing(self) -> list[Source]:
        """Return the stored files that are gone, or now lie behind a link that is not followed.

        Ask once the changes are stored, since a file that moved is not missing.
        """
        if self._seen.issuperset(self._stored):
            return []
        unseen = (file for path, file in self._read_stored().items() if path not in self._seen)
        return [file for file in unseen if self.is_refused(file.path) or is_gone(file.path)]

    def is_refused(self, path: str) -> bool:
        """Return whether a path lies behind a link that the walk did not follow."""
        return any(Path(path).is_relative_to(link) for link in self.refused_links)

    def _folders(self) -> Iterator[walk.Folder]:
        """Yield the folders to compare: those beside a changed file, and whole changed trees."""
        for path in self._beside:
            yield from walk.folders(self._folder, path, deep=False) if path.is_dir() else ()
        for path in self._trees:
            if path == self._folder or path.is_dir():
                yield from walk.folders(self._folder, path)

    def _read_stored(self) -> dict[str, Source]:
        """Return the indexed files of the places that are compared, by path."""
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


def file_status(path: str) -> tuple[int, int, int] | None:
    """Return a file's size, modification time and change time, or None if it cannot be seen."""
    try:
        status = os.stat(path)  # noqa: PTH116  A Path for each file would double a rescan's time.
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _companions(prefix: str, photo: walk.Photo) -> str:
    """Return a text that changes whenever a photo's metadata may have, without its own file."""
    names = photo.sidecar, photo.paired_jpeg, photo.takeout
    if not any(names):
        return f"{READER_VERSION}|||"
    files = (file_status(prefix + name) if name else "" for name in names)
    # Who shares its stem decides whose `x.xmp` is.
    suffixes = [name.rpartition(".")[2] for name in photo.namesakes] if photo.sidecar else []
    return "|".join(map(str, (READER_VERSION, *files, *suffixes)))


def _under_outermost_root(source: Source, stored: Source | None) -> Source:
    """Return the file with its stored `folder`, if that shows an indexed folder further out.

    The first format kept no roots, so a longer `folder` is the only sign of one.
    """
    if stored and not stored.root and stored.folder.count("/") > source.folder.count("/"):
        return replace(source, folder=stored.folder, root="")
    return source
