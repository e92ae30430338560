"""Indexing folders: doing only what is new, changed or moved since the last time."""

import random
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from codir.errors import InvalidInput, UnreadableFile
from codir.gallery.analysis import BATCH_SIZE, Analyser
from codir.gallery.indexing import filing
from codir.gallery.indexing.jobs import Job
from codir.gallery.indexing.survey import Found, Survey
from codir.gallery.results import Indexing
from codir.runtime.imaging.metadata import reading
from codir.runtime.imaging.metadata.blocks import MAX_BYTES
from codir.runtime.imaging.metadata.values import Fields
from codir.store.collection import Collection
from codir.store.metadata import printable
from codir.store.records import sources
from codir.store.records.queries import Records

MAX_ERRORS = 100
_WAIT_SECONDS = 0.2

Change = Callable[[Records], filing.Status]


class Scan:
    """One job's pass. It can stop after any step, and the next pass goes on from there."""

    def __init__(self, collection: Collection, analyser: Analyser, job: Job) -> None:
        self._collection, self._analyser, self._job = collection, analyser, job
        self._surveys: list[Survey] = []
        self._counts: Counter[str] = Counter()
        self._errors: list[str] = []

    def progress(self, running: bool) -> Indexing:
        counts: dict[str, Any] = dict(self._counts)
        counts["ignored"] = self._counts["ignored"] + sum(
            survey.ignored for survey in self._surveys
        )
        skipped = sum((survey.skipped for survey in self._surveys), Counter[str]())
        by_suffix = {printable(suffix): count for suffix, count in skipped.most_common()}
        return Indexing(running=running, errors=[*self._errors], skipped=by_suffix, **counts)

    def steps(self, lead: Callable[[], bool]) -> Generator[None, None, None]:
        """`lead` says whether this is now the one scan that may change what is already stored."""
        lead()
        self._surveys = self._survey()
        yield
        todo, busy = [], set(map(str, self._job.busy))
        for found in (found for survey in self._surveys for found in survey.files()):
            if found.source.path in busy:
                continue
            self._counts["total"] += 1
            if found.is_unchanged:
                self._counts["unchanged"] += 1
            else:
                todo.append(found)
            if self._counts["total"] % 1000 == 0:
                yield
        yield
        if not lead():
            # The leader may be another host on the same folder. Each skips what the other has
            # stored, and in a random order the two seldom meet.
            new = [found for found in todo if _is_new(found)]
            todo = [found for found in todo if not _is_new(found)]
            for _ in self._store(random.sample(new, len(new))):
                lead()
                yield
        while not lead():
            time.sleep(_WAIT_SECONDS)
            yield
        yield from self._store(todo)
        missing = [path for survey in self._surveys for path in survey.missing()]
        self._counts["missing"] = len(missing)
        yield from self._drop_replaced()
        if self._job.prune:
            yield from self._prune(missing)

    def only_changed(self) -> None:
        """The job's changed files and nothing else, which is safe beside another scan."""
        wanted = set(map(str, self._job.changed))
        files = [x for survey in self._survey() for x in survey.files() if x.source.path in wanted]
        deque(self._store(files), maxlen=0)

    def _survey(self) -> list[Survey]:
        surveys, job = [], self._job
        for folder in job.roots():
            if job.changed and not any(path.is_relative_to(folder) for path in job.changed):
                continue
            survey = Survey(self._collection.database, folder, job.changed)
            if survey.exists or job.changed:
                surveys.append(survey)
            else:
                self._errors.append(printable(f"{folder} is not a folder. Check the path."))
        if self._errors and not surveys:
            raise InvalidInput(self._errors.pop())
        return surveys

    def _store(self, files: list[Found]) -> Iterator[None]:
        # RAW files last, so that their JPEGs are stored by then.
        rounds = [x for x in files if not x.twin], [x for x in files if x.twin]
        for batch in (x for part in rounds for x in self._analyser.batches(self._read, part)):
            changes = [change for _, change in batch if not isinstance(change, InvalidInput)]
            with self._collection.write() as records:
                statuses = [change(records) for change in changes]
            self._counts.update(statuses)
            self._counts["total"] -= statuses.count("ignored")
            failures = [str(error) for _, error in batch if isinstance(error, InvalidInput)]
            self._counts["failed"] += len(failures)
            self._errors += failures[: max(0, MAX_ERRORS - len(self._errors))]
            yield

    def _read(self, found: Found) -> Change:
        """In a worker thread: all the reading that a file needs, and no more."""
        if _is_new(found):
            with self._collection.database.read() as records:
                if sources.holds(records, found.source):
                    return lambda _: "added"
        source, sidecar = found.source, _sidecar(found.sidecar)
        if sidecar is None:  # With no companions noted, the next run looks again.
            source, sidecar = replace(source, companions=None), {}
        if found.twin:
            with self._collection.database.read() as records:
                jpeg = records.by_path(found.twin)
            if jpeg and filing.is_same_shot(jpeg, inside := _inside(source.path)):
                source = replace(source, raw_hash=self._analyser.hash(source.path))

                def join(records: Records) -> filing.Status:
                    now = records.by_id(jpeg.id)
                    return (
                        filing.join(records, now, source, inside, sidecar) if now else "unchanged"
                    )

                return join
        if found.has_same_bytes:
            inside = _inside(source.path)
            return partial(filing.describe, source=source, inside=inside, sidecar=sidecar)
        whole = self._analyser.read_file(source.path)

        def store(records: Records) -> filing.Status:
            status = filing.store(records, source, whole, sidecar)
            return "added" if status == "unchanged" and _is_new(found) else status

        return store

    def _drop_replaced(self) -> Iterator[None]:
        """Last, since a picture that left one file may have turned up in another."""
        while True:
            with self._collection.write() as records:
                dropped = filing.drop_replaced(records, BATCH_SIZE)
            if dropped < BATCH_SIZE:
                return
            yield

    def _prune(self, paths: list[str]) -> Iterator[None]:
        for start in range(0, len(paths), BATCH_SIZE):
            with self._collection.write() as records:
                gone = [filing.forget(records, x) for x in paths[start : start + BATCH_SIZE]]
            self._counts["pruned"] += sum(gone)
            yield


def _is_new(found: Found) -> bool:
    """Not stored when the scan began. A RAW file waits for its JPEG."""
    return found.known is None and not found.twin


def _inside(path: str) -> Fields:
    try:
        with Path(path).open("rb") as file:
            return {**reading.of_photo(file)}
    except OSError as error:
        raise UnreadableFile(printable(f"Cannot read {path}: {error.strerror}.")) from error


def _sidecar(path: str | None) -> Fields | None:
    """None if it is there and cannot be opened, which does not cost the photo."""
    if path is None:
        return {}
    try:
        with Path(path).open("rb") as file:
            return reading.of_sidecar(file.read(MAX_BYTES))
    except OSError:
        return None
