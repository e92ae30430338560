"""What a service does unasked: it watches its folders, and takes up every job that is waiting."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from codir.errors import CodirError
from codir.gallery.collection import Collection
from codir.gallery.duplicates.finding import COMPARE
from codir.gallery.indexing.indexer import INDEX, WATCH
from codir.gallery.indexing.predecessors import make_fingerprints
from codir.gallery.indexing.scope import ScanScope
from codir.gallery.jobs import RETRY_SECONDS, JobKind, Steps, next_job
from codir.gallery.labels.learning import LEARN
from codir.gallery.labels.relabelling import RELABEL
from codir.gallery.moving.move import MOVE
from codir.gallery.previews import PREVIEWS, request_previews
from codir.gallery.same_host import ServiceLock
from codir.gallery.trash.trash import erase_expired
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.databases import old_copies
from codir.store.records import jobs
from codir.store.records.jobs import Job
from codir.store.records.queries import Records

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
UPKEEP_SECONDS = 3600
_prefetched = WeakSet[Model]()


def _upkeep(collection: Collection, job: Job) -> Steps:
    """Erase what has expired, and make ahead what a later scan would have to wait for."""
    erase_expired(collection)
    old_copies.remove_expired(collection.ref.folder(collection.settings))
    request_previews(collection.database)  # Their drive may be back.
    yield from make_fingerprints(collection.database)


UPKEEP = JobKind("upkeep", _upkeep)
# All but WATCH, whose folders are those of the service that is running now.
_KINDS = LEARN, RELABEL, COMPARE, MOVE, INDEX, PREVIEWS, UPKEEP


def waiting_kinds(records: Records, settings: Settings) -> list[JobKind]:
    """Return the kinds of which this host has a job to do, but for the watching of folders."""
    undone = jobs.undone(records, settings.host_id)
    return [kind for kind in _KINDS if next_job(kind, undone, records)]


def wake_jobs(collection: Collection) -> None:
    """Start each kind of job that has work waiting, and the download of a new text tower."""
    model = collection.model
    if collection.settings.prefetch_text and model.text and model not in _prefetched:
        _prefetched.add(model)
        model.text.prepare_soon()
    with collection.database.read() as records:
        kinds = waiting_kinds(records, collection.settings)
    for kind in kinds:
        collection.runner.wake(kind)


class Scheduler:
    """Runs the jobs of the collection that a service's folders go into.

    Each of the service's processes has one. The one that holds the host's lock leads, and watches.
    """

    def __init__(self, collection: Collection, folders: Sequence[Path]) -> None:
        self._collection, self._settings = collection, collection.settings
        self.ref = collection.ref
        self._watch = ScanScope(folders).as_job(WATCH.name, self._settings)
        self._lock, self.is_leading = ServiceLock(self._settings), False
        self._lead_at = self._upkeep_at = -math.inf
        self._thread = threading.Thread(target=self._run, name="scheduler", daemon=True)

    def start(self) -> None:
        """Queue the watching of the folders, and go on in a thread."""
        with suppress(CodirError, OSError):  # A full disk is no reason not to serve.
            self._lead()
        self._thread.start()

    def close(self) -> None:
        """Stop the jobs, and leave the lead to another process."""
        self._collection.runner.close()
        self._thread.join()
        self._lock.release()

    def _run(self) -> None:
        """Poll the jobs table until the process closes. No failure ends this."""
        logged, pause = "", 0.0
        while not self._collection.runner.closing.wait(pause):
            try:
                wake_jobs(self._collection)
                if self.is_leading and self._watch.payload["folders"]:
                    self._collection.runner.wake(WATCH)
                self._lead()
                logged, pause = "", _POLL_SECONDS
            except Exception as error:
                if str(error) != logged:
                    is_foreseen = isinstance(error, CodirError | OSError)
                    log.error("Background work has to wait. %s", error, exc_info=not is_foreseen)
                logged, pause = str(error), RETRY_SECONDS

    def _lead(self) -> None:
        """Take the lead if it is free, and queue what the leader owes."""
        now = time.monotonic()
        if not self.is_leading and now >= self._lead_at:
            # The others are slow to take over, since the leader mostly leaves when all do.
            self._lead_at = now + RETRY_SECONDS
            if self._lock.take(self._settings.url):
                with self._collection.database.write() as records:
                    # In place of the last start's, whose folders may have been others.
                    if self._watch.payload["folders"]:
                        jobs.save(records, self._watch)
                    else:
                        jobs.remove(records, self._watch.key)
                self.is_leading = True
        elif self.is_leading and now >= self._upkeep_at:
            self._collection.runner.submit(UPKEEP)
            self._upkeep_at = now + UPKEEP_SECONDS
