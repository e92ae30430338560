"""What a service does unasked: it watches its folders, and takes up every job that is waiting."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from codir.errors import CodirError
from codir.gallery.collection import Collection
from codir.gallery.duplicates.finding import COMPARE
from codir.gallery.indexing.indexer import INDEX, WATCH
from codir.gallery.indexing.predecessors import make_fingerprints
from codir.gallery.indexing.scope import ScanScope
from codir.gallery.jobs import RETRY_SECONDS, JobKind, Steps
from codir.gallery.labels.learning import LEARN
from codir.gallery.labels.relabelling import RELABEL
from codir.gallery.moving.move import MOVE
from codir.gallery.previews import PREVIEWS, request_previews
from codir.gallery.same_host import ServiceLock
from codir.gallery.trash.trash import erase_expired
from codir.runtime.model import Model
from codir.store.databases import old_copies
from codir.store.records import jobs
from codir.store.records.jobs import Job

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_UPKEEP_SECONDS = 3600


def _upkeep(collection: Collection, job: Job) -> Steps:
    """Erase what has expired, and make ahead what a later scan would have to wait for."""
    erase_expired(collection)
    old_copies.remove_expired(collection.settings.data_dir)
    request_previews(collection.database)  # Their drive may be back.
    yield from make_fingerprints(collection.database)


UPKEEP = JobKind("upkeep", _upkeep)
_SHARED_KINDS = LEARN, RELABEL, COMPARE, MOVE
_LEADERS_KINDS = INDEX, WATCH, PREVIEWS, UPKEEP


class Scheduler:
    """Each of a service's processes has one. The one that holds the host's lock leads."""

    def __init__(self, collection: Collection, folders: Sequence[Path]) -> None:
        self._collection, self._settings = collection, collection.settings
        self._watch = ScanScope(folders).as_job(WATCH.name, self._settings)
        self._lock, self._is_leading = ServiceLock(self._settings), False
        self._lead_at = self._upkeep_at = -math.inf
        self._prefetched: Model | None = None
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
                self._wake_jobs()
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
        if not self._is_leading and now >= self._lead_at:
            # The others are slow to take over, since the leader mostly leaves when all do.
            self._lead_at = now + RETRY_SECONDS
            if self._lock.take(self._settings.url):
                with self._collection.database.write() as records:
                    # In place of the last start's, whose folders may have been others.
                    if self._watch.payload["folders"]:
                        jobs.save(records, self._watch)
                    else:
                        jobs.remove(records, self._watch.key)
                self._is_leading = True
        elif self._is_leading and now >= self._upkeep_at:
            self._collection.runner.submit(self._collection, UPKEEP)
            self._upkeep_at = now + _UPKEEP_SECONDS

    def _wake_jobs(self) -> None:
        """Start each kind of job that has work waiting, and the download of a new text tower."""
        collection, model = self._collection, self._collection.model
        if self._settings.prefetch_text and model.text and model is not self._prefetched:
            model.text.prepare_soon()
        self._prefetched = model
        with collection.database.read() as records:
            undone = {job.kind for job in jobs.undone(records, self._settings.host_id)}
            kinds = [*_SHARED_KINDS, *(_LEADERS_KINDS if self._is_leading else ())]
            waiting = [kind for kind in kinds if kind.name in undone or kind.is_owed(records)]
        for kind in waiting:
            collection.runner.wake(collection, kind)
