"""What a service does unasked for the collections beside the one whose folders it watches."""

import logging
import math
import threading
import time
from contextlib import closing, suppress

from codir.errors import CodirError, NotFound
from codir.gallery import scheduler
from codir.gallery.open_galleries import OpenGalleries
from codir.gallery.scheduler import UPKEEP, UPKEEP_SECONDS, Scheduler
from codir.gallery.trash.trash import expired_ids
from codir.settings import Settings
from codir.store import lifecycle
from codir.store.collection_ref import CollectionRef
from codir.store.databases.choice import open_database
from codir.store.registry import Registry

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_REGISTRY_SECONDS = 2
# An idle collection's jobs come only from other processes, and from the end of one that was killed.
_IDLE_POLL_SECONDS = 10


class Housekeeper:
    """Starts open collections' jobs, closes spare and deleted ones, and visits the closed ones."""

    def __init__(
        self, settings: Settings, registry: Registry, galleries: OpenGalleries, served: Scheduler
    ) -> None:
        self._settings, self._registry = settings, registry
        self._galleries, self._served = galleries, served
        self._polled_at: dict[CollectionRef, float] = {}
        self._to_visit: list[CollectionRef] = []
        self._registry_at = self._round_at = -math.inf
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="housekeeper", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        """Do each chore until the service stops. One that fails does not stop the others."""
        logged: dict[object, str] = {}
        while not self._closing.wait(_POLL_SECONDS):
            for chore in self._galleries.close_spare, self._tidy, self._poll, self._visit:
                try:
                    chore()
                except Exception as error:
                    if logged.get(chore) != str(error):
                        is_foreseen = isinstance(error, CodirError | OSError)
                        log.error("Upkeep has to wait. %s", error, exc_info=not is_foreseen)
                    logged[chore] = str(error)

    def _tidy(self) -> None:
        """Let go of the collections that any process has deleted, and erase what is left."""
        if time.monotonic() < self._registry_at:
            return
        self._registry_at = time.monotonic() + _REGISTRY_SECONDS
        known = self._galleries.known()  # First, or one that is made meanwhile would seem gone.
        for ref in known - {*self._registry.collections()}:
            self._galleries.drop(ref)
        lifecycle.sweep(self._settings, self._registry)
        if self._served.ref not in self._galleries.all_open():
            raise NotFound(f"'{self._served.ref.name}' was deleted, so no folder is watched.")

    def _poll(self) -> None:
        """Start the waiting jobs of each open collection that is in use, or is due."""
        now, last, self._polled_at = time.monotonic(), self._polled_at, {}
        for ref, (gallery, used_at) in self._galleries.all_open().items():
            self._polled_at[ref] = at = last.get(ref, -math.inf)
            if ref != self._served.ref and (used_at > at or now > at + _IDLE_POLL_SECONDS):
                self._polled_at[ref] = now
                with suppress(CodirError):  # Its requests report what is wrong with it.
                    scheduler.wake_jobs(gallery.core)

    def _visit(self) -> None:
        """Give the next collection its upkeep. Each has a turn after the start, and every hour."""
        if not self._to_visit and self._served.is_leading and time.monotonic() >= self._round_at:
            self._to_visit = [x for x in self._registry.collections() if x != self._served.ref]
            self._round_at = time.monotonic() + UPKEEP_SECONDS
        if not self._to_visit:
            return
        ref = self._to_visit.pop()
        with suppress(NotFound):
            if ref in self._galleries.all_open() or self._has_work(ref):
                with self._galleries.in_use(ref):
                    collection = self._galleries.open(ref).core
                    collection.runner.submit(UPKEEP)
                    scheduler.wake_jobs(collection)

    def _has_work(self, ref: CollectionRef) -> bool:
        """Return whether a closed collection has a job waiting, or expired trash."""
        settings = self._settings
        with closing(open_database(settings, ref)) as database, database.read() as records:
            if not records.fact("bundle"):  # Opening it would load a model that nobody asked for.
                return False
            return bool(
                scheduler.waiting_kinds(records, settings) or expired_ids(records, settings)
            )
