"""Opens the served collection in the background, so that /health answers meanwhile."""

import asyncio
import gc
import logging
import os
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from uvicorn.config import STARTUP_FAILURE

from codir.errors import CodirError, Conflict, InvalidInput, Unavailable
from codir.gallery.admin.collections import Collections
from codir.gallery.gallery import Gallery
from codir.gallery.housekeeper import Housekeeper
from codir.gallery.open_galleries import OpenGalleries
from codir.gallery.results import Indexing
from codir.gallery.scheduler import Scheduler
from codir.settings import Settings
from codir.store.collection_ref import DEFAULT, CollectionRef
from codir.store.databases.choice import open_database
from codir.store.registry import Registry

log = logging.getLogger(__name__)
_LOADING = "The model is still loading. Try again in a moment."
_RETRY_SECONDS = 2


class Loader:
    """Holds the service's galleries, once the served one is open, and its background threads."""

    def __init__(
        self, settings: Settings, registry: Registry, folders: Sequence[Path], served: str
    ) -> None:
        """The `folders` are indexed into the collection `served`, and watched."""
        self._settings, self._registry = settings, registry
        self._folders, self._served = folders, served
        self._galleries = OpenGalleries(settings)
        self.collections = Collections(settings, registry, self._galleries.drop)
        self._gallery: Gallery | None = None
        self._why_not = _LOADING
        self._started = ExitStack()
        self._check: asyncio.Future[None] | None = None

    @property
    def served(self) -> Gallery:
        """The collection that the folders go into. Raises Unavailable until it is open."""
        if self._gallery is None:
            raise Unavailable(self._why_not)
        return self._gallery

    @property
    def galleries(self) -> OpenGalleries:
        """All collections. Raises Unavailable until the service is ready."""
        if self._gallery is None:
            raise Unavailable(self._why_not)
        return self._galleries

    async def check(self) -> None:
        """Raise Unavailable unless the served collection answers. Probes at once share a try.

        It runs in no pool, so that a busy service is not taken for a broken one.
        """
        if not self._check or self._check.done():
            self._check = asyncio.ensure_future(asyncio.to_thread(self.served.check))
        await asyncio.shield(self._check)

    def check_deletable(self, name: str) -> None:
        """Raise Conflict for a named collection that this service was started for."""
        if name == self._served != DEFAULT.name:
            raise Conflict(
                f"This service was started for '{name}', with --collection. Start it without."
            )

    def start(self) -> None:
        # A daemon, so that a stop need not wait for a first download.
        threading.Thread(target=self._load, name="loader", daemon=True).start()

    def stop(self) -> None:
        if self._gallery:
            self._started.close()

    def indexing(self, ref: CollectionRef) -> Indexing:
        """Return how indexing is going. While the model loads, the folders count as running."""
        if self._gallery is None:
            return Indexing(running=bool(self._folders) and ref.name == self._served)
        with self._galleries.in_use(ref):
            return self._galleries.open(ref).indexing()

    def _wait_for_postgres(self) -> None:
        while self._settings.database_url:
            try:
                open_database(self._settings).close()
                break
            except Unavailable as error:
                if str(error) != self._why_not:
                    log.warning("%s", error)
                self._why_not = str(error)
                time.sleep(_RETRY_SECONDS)
        self._why_not = _LOADING

    def _refuse_unguarded_keys(self) -> None:
        """Raise if collections have keys, and the service would let everyone in without one."""
        if not self._settings.api_key and self._registry.keys():
            raise InvalidInput(
                "Keys have been made for this service, and CODIR_API_KEY is not set, which would "
                "open every collection to all. Set it, or end them with `codir keys revoke`."
            )

    def _open(self) -> Gallery:
        """Open the served collection for good, and start the background work."""
        galleries, started = self._galleries, self._started
        started.callback(galleries.close)
        ref = self.collections.find_or_make(self._served)
        started.enter_context(galleries.in_use(ref))
        gallery = galleries.open(ref)
        scheduler = Scheduler(gallery.core, self._folders)
        for worker in scheduler, Housekeeper(self._settings, self._registry, galleries, scheduler):
            worker.start()
            started.callback(worker.close)
        return gallery

    def _load(self) -> None:
        try:
            self._wait_for_postgres()
            self._refuse_unguarded_keys()
            gallery = self._open()
        except Exception as error:
            log.critical("%s", error, exc_info=not isinstance(error, CodirError | OSError))
            # This status also tells a parent of several processes not to start another.
            os._exit(STARTUP_FAILURE)
        # What is loaded by now stays. Walking it would pause every request at each full collection.
        gc.freeze()
        self._gallery = gallery
        log.info("Ready at %s, with the data in %s", self._settings.url, self._settings.place)
