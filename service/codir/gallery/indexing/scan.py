"""Indexing a folder: doing only what is new, changed or moved since the last time."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

from codir.errors import InvalidInput
from codir.gallery.analysis import BATCH_SIZE, Analyser, Reading
from codir.gallery.results import Indexing
from codir.runtime.imaging.walk import photos
from codir.store.collection import Collection
from codir.store.metadata import printable
from codir.store.records.queries import Records
from codir.store.records.record import Record, Source

MAX_ERRORS = 100


class FolderScan:
    """One pass over a folder. It can stop after any step, and the next pass goes on from there."""

    def __init__(self, collection: Collection, analyser: Analyser, folder: Path) -> None:
        self._collection, self._analyser = collection, analyser
        self._root = folder.expanduser().resolve()
        self._counts: Counter[str] = Counter()
        self._errors: list[str] = []
        self._seen: set[str] = set()

    def progress(self, running: bool) -> Indexing:
        return Indexing(running=running, errors=[*self._errors], **self._counts)

    def steps(self, prune: bool) -> Generator[None, None, None]:
        known = self._indexed_files()
        # An unmounted drive may leave no folder behind, but then its files are known.
        if not known and not self._root.is_dir():
            raise InvalidInput(printable(f"{self._root} is not a folder. Check the path."))
        yield
        todo = []
        for source in self._walk():
            if known.get(source.path) == (source.size, source.mtime_ns):
                self._counts["unchanged"] += 1
            else:
                todo.append(source)
            if self._counts["total"] % 1000 == 0:
                yield
        yield
        for batch in self._analyser.batches(lambda source: self._analyser.read(source.path), todo):
            with self._collection.write() as records:
                statuses = [self._file(records, source, reading) for source, reading in batch]
            self._counts.update(statuses)
            yield
        missing = [p for p in self._indexed_files() if p not in self._seen and _is_gone(p)]
        self._counts["missing"] = len(missing)
        yield from self._drop_replaced()
        if prune:
            yield from self._prune(missing)

    def _indexed_files(self) -> dict[str, tuple[int, int]]:
        with self._collection.database.read() as records:
            return records.files_under(self._root)

    def _walk(self) -> Iterator[Source]:
        for path in photos(self._root):
            try:
                status = path.stat()
            except OSError:
                continue  # Gone since it was listed.
            self._seen.add(str(path))
            self._counts["total"] += 1
            folder = "/".join(path.parts[len(self._root.parts) : -1]) or self._root.name
            yield Source(str(path), status.st_size, status.st_mtime_ns, printable(folder))

    def _file(self, records: Records, source: Source, reading: Reading | InvalidInput) -> str:
        if isinstance(reading, InvalidInput):
            if len(self._errors) < MAX_ERRORS:
                self._errors.append(str(reading))
            return "failed"
        before = records.by_path(source.path)
        if before:
            before = _without(before, source.path)
            if before.content.hash == reading.content.hash:
                records.save(replace(before, sources=(*before.sources, source)))
                return "unchanged"
            records.save(before)
        if known := records.by_id(reading.id):
            if before and not (before.uploaded or before.sources):
                # Stored, since the run may be stopped before `_drop_replaced` hands anything on.
                records.set_fact(f"heir of {before.id}", known.id)
            records.pop_fact(f"heir of {known.id}")
            staying = [other for other in known.sources if not _is_gone(other.path)]
            name = known.name if staying or known.uploaded else reading.name
            record = replace(known, name=name, content=reading.content, sources=(*staying, source))
        else:
            record = Record(reading.id, reading.name, reading.content, sources=(source,))
            record = record.inheriting(before) if before else record
        records.save(record, reading.preview)
        return "updated" if before or known else "added"

    def _drop_replaced(self) -> Iterator[None]:
        """Last, since a picture that left one file may have turned up in another."""
        while True:
            with self._collection.write() as records:
                orphans = records.orphans(BATCH_SIZE)
                for orphan in orphans:
                    records.delete(orphan)
                    if heir := records.by_id(records.pop_fact(f"heir of {orphan.id}") or ""):
                        records.save(heir.inheriting(orphan))
            if len(orphans) < BATCH_SIZE:
                return
            yield

    def _prune(self, paths: list[str]) -> Iterator[None]:
        for start in range(0, len(paths), BATCH_SIZE):
            with self._collection.write() as records:
                pruned = sum(_forget(records, path) for path in paths[start : start + BATCH_SIZE])
            self._counts["pruned"] += pruned
            yield


def _forget(records: Records, path: str) -> bool:
    """Forget a file. True if its image went with it."""
    if (record := records.by_path(path)) is None:
        return False
    if record.uploaded or len(record.sources) > 1:
        records.save(_without(record, path))
        return False
    records.delete(record)
    return True


def _without(record: Record, path: str) -> Record:
    return replace(record, sources=tuple(s for s in record.sources if s.path != path))


def _is_gone(path: str) -> bool:
    """A file that cannot be looked at, for want of permission, is not gone."""
    try:
        Path(path).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
