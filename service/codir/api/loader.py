"""Opens the collection in the background, so that /health answers while the model loads."""

import gc
import logging
import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from uvicorn.config import STARTUP_FAILURE

from codir.errors import CodirError, Unavailable
from codir.gallery.gallery import Gallery
from codir.gallery.results import Indexing
from codir.gallery.scheduler import Scheduler
from codir.settings import Settings
from codir.store.databases.choice import open_database

log = logging.getLogger(__name__)
_LOADING = "The model is still loading. Try again in a moment."
_RETRY_SECONDS = 2


class Loader:
    """Holds the service's gallery, once it is open, and the scheduler of its background work."""

    def __init__(self, settings: Settings, folders: Sequence[Path]) -> None:
        self._settings, self._folders = settings, folders
        self._gallery: Gallery | None = None
        self._why_not = _LOADING
        self._scheduler: Scheduler | None = None

    @property
    def gallery(self) -> Gallery:
        if self._gallery is None:
            raise Unavailable(self._why_not)
        return self._gallery

    def start(self) -> None:
        # A daemon, so that a stop need not wait for a first download.
        threading.Thread(target=self._load, name="loader", daemon=True).start()

    def stop(self) -> None:
        if self._scheduler and self._gallery:
            self._scheduler.close()
            self._gallery.close()

    def indexing(self) -> Indexing:
        """Return how indexing is going. While the model loads, the folders count as running."""
        return self._gallery.indexing() if self._gallery else Indexing(running=bool(self._folders))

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

    def _load(self) -> None:
        try:
            self._wait_for_postgres()
            gallery = Gallery(self._settings)
            self._scheduler = Scheduler(gallery.core, self._folders)
            self._scheduler.start()
        except Exception as error:
            log.critical("%s", error, exc_info=not isinstance(error, CodirError | OSError))
            # This status also tells a parent of several processes not to start another.
            os._exit(STARTUP_FAILURE)
        # What is loaded by now stays. Walking it would pause every request at each full collection.
        gc.freeze()
        self._gallery = gallery
        log.info("Ready at %s, with the data in %s", self._settings.url, self._settings.place)
