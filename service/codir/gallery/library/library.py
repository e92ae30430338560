"""`gallery.library`."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path, PurePath
from typing import Any

from codir.errors import InvalidInput, TooLarge
from codir.gallery import ordering, selection, stored_images
from codir.gallery.indexing.indexer import Indexer
from codir.gallery.indexing.jobs import Job
from codir.gallery.indexing.watcher import Watcher
from codir.gallery.inputs import Upload, Words, check_range, listed
from codir.gallery.library import bulk, files, sidecars, spreadsheet
from codir.gallery.moving.gate import Gate
from codir.gallery.parts import Parts
from codir.gallery.results import (
    Attached,
    Changes,
    FolderCount,
    Folders,
    IgnoredFile,
    IgnoredFiles,
    Indexing,
    Original,
    Sidecars,
    StoredImage,
)
from codir.gallery.selection import Conditions
from codir.gallery.trash import restoring
from codir.gallery.trash.transitions import Deletion
from codir.settings import Settings
from codir.store.index.filters import values_sought
from codir.store.metadata import printable
from codir.store.records import exclusions

StrPath = str | os.PathLike[str]
_POLL_SECONDS = 0.25


class Library:
    """A gallery's photos in bulk, and as files.

    Where a method takes `filters`, those are `must`, `exclude`, `where` and `name`, as for
    `Gallery.images`.
    """

    def __init__(
        self,
        parts: Parts,
        indexer: Indexer,
        gate: Gate,
        settings: Settings,
        conditions: Callable[..., Conditions],
    ) -> None:
        self._parts, self._collection, self._indexer = parts, parts.collection, indexer
        self._gate, self._settings, self._conditions = gate, settings, conditions

    def images(self, *, order: str = "added", **filters: Any) -> Iterator[StoredImage]:
        """Every match, read a page at a time."""
        conditions, order_by = self._conditions(**filters), ordering.order_of(order)
        return map(stored_images.image, selection.matching(self._collection, conditions, order_by))

    def csv(self, *, order: str = "added", **filters: Any) -> Iterator[str]:
        """Every match as a row, in pieces of text."""
        with self._collection.database.read() as records:
            keys = [key for key in records.tallies("field") if ":" not in key]
        return spreadsheet.rows(self.images(order=order, **filters), keys)

    def folders(self) -> Folders:
        """The `folder` values, each with the number of images that it matches."""
        with self._collection.database.read() as records:
            counts = records.tallies("folder")
            roots = {PurePath(root).name for root in records.tallies("root")}
        names = sorted(counts, key=lambda name: name.casefold().split("/"))
        found = [FolderCount(folder=x, count=counts[x], root=x in roots) for x in names]
        return Folders(folders=found)

    def original(self, id: str) -> Original:
        """An indexed file of the image that still has the same bytes."""
        with self._collection.database.read() as records:
            record = stored_images.find(records, id)
        return files.original(record, self._settings)

    def update(
        self,
        metadata: Mapping[str, Any] | None = None,
        *,
        append: Mapping[str, Any] | None = None,
        id: Words = (),
        all: bool = False,
        **filters: Any,
    ) -> Changes:
        """Merge `metadata` into each chosen image, and `append` values to its lists."""
        if metadata is None and append is None:
            raise InvalidInput('Give `metadata` to set, or `append`, such as {"keywords": ["a"]}.')
        chosen = bulk.choose(self._collection, self._conditions, filters, id, all)
        patch, more = ({} if part is None else part for part in (metadata, append))
        return bulk.update(self._collection, chosen, patch, more)

    def delete(
        self,
        *,
        id: Words = (),
        all: bool = False,
        ignore: bool = False,
        permanent: bool = False,
        deletion: str | None = None,
        **filters: Any,
    ) -> int:
        """Move the chosen images to the trash, and return how many were chosen.

        `ignore`, `permanent` and `deletion` are as for `Gallery.delete`. With a filter on `folder`,
        an image that also lies elsewhere stays, and loses only its files in that folder.
        """
        filters["where"] = listed(filters.get("where", ()))
        chosen = bulk.choose(self._collection, self._conditions, filters, id, all)
        folders = values_sought(filters["where"], "folder")
        return bulk.delete(self._collection, chosen, Deletion(ignore, permanent, deletion), folders)

    def attach(self, file: StrPath | Upload) -> Attached:
        """Merge in the metadata of a CSV or JSON Lines file, whose rows have an `id` or `path`."""
        from codir.gallery.library import attaching  # It loads the tables' readers.

        most = self._settings.max_bytes
        if isinstance(file, Upload):
            name = file.name or "The file"
            data = file.data if isinstance(file.data, bytes) else file.data.read(most + 1)
        else:
            with Path(file).expanduser().open("rb") as opened:
                name, data = Path(file).name, opened.read(most + 1)
        if len(data) > most:
            raise TooLarge(f"{name} is over {most:,} bytes. Split it, or raise CODIR_MAX_BYTES.")
        return attaching.attach(self._collection, data, printable(name))

    def sidecars(
        self, out: StrPath | None = None, *, in_place: bool = False, **filters: Any
    ) -> Sidecars:
        """Write an XMP file for each match, into the folder `out` or else beside the photos."""
        return sidecars.write(self.images(**filters), out, in_place, self.folders())

    def ignored(self, *, limit: int = 50, cursor: str | None = None) -> IgnoredFiles:
        """A page of the files that indexing leaves out."""
        check_range("limit", limit, 1, selection.MAX_LIMIT)
        with self._collection.database.read() as records:
            found = exclusions.page(records, printable(cursor or ""), limit + 1)
            total = exclusions.count(records)
        return IgnoredFiles(
            files=[
                IgnoredFile(id=x.id, name=x.name, sources=[printable(f.path) for f in x.files])
                for x in found[:limit]
            ],
            total=total,
            next=found[limit].id if len(found) > limit else None,
        )

    def readmit(self, id: str) -> None:
        """Let an ignored image back in. It returns with what the user had said of it."""
        restoring.readmit(self._parts, self._indexer, self._gate, id)

    def watch(self, *folders: StrPath) -> Iterator[Indexing]:
        """Index folders and keep doing so, yielding after the first run and each with changes."""
        job: Job | None = Job(folders=[*map(Path, folders)])
        with closing(Watcher([*map(Path, folders)], self._settings)) as watcher:
            watcher.start()
            first = True
            while not self._indexer.closed:
                if job:
                    done = self._indexer.run(job)
                    if not job.changed:
                        watcher.scanned(done.total)
                    if first or done.added or done.updated or done.trashed:
                        yield done
                time.sleep(_POLL_SECONDS)
                job, first = watcher.due(), False
