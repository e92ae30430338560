"""The service's background thread: it opens the collection, then indexes the folders asked for."""

import gc
import logging
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from uvicorn.config import STARTUP_FAILURE

from codir.errors import CodirError, InvalidInput, Unavailable
from codir.gallery.gallery import Gallery
from codir.gallery.indexing import jobs, summary
from codir.gallery.indexing.jobs import Job, Mailbox, Report
from codir.gallery.results import Indexing
from codir.settings import Settings

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.25
_RETRY_SECONDS = 10
_LOG_SECONDS = 10


class _CalledOff(Exception):
    pass


class Keeper:
    def __init__(self, settings: Settings, folder: Path | None) -> None:
        self._settings, self._folder = settings, folder
        self._gallery: Gallery | None = None
        self._mailbox = Mailbox(settings.data_dir)
        self._stopping = threading.Event()
        # A daemon, so that a stop need not wait for a first download.
        self._thread = threading.Thread(target=self._run, name="keeper", daemon=True)

    @property
    def gallery(self) -> Gallery:
        if self._gallery is None:
            raise Unavailable("The model is still loading. Try again in a moment.")
        return self._gallery

    def indexing(self) -> Indexing:
        """Read from the mailbox, since another of the service's processes may be doing the work."""
        waiting = bool(self._mailbox.jobs()) or (self._gallery is None and bool(self._folder))
        report = jobs.read(self._mailbox.latest, Report) or Report(progress=Indexing())
        errors = [*report.progress.errors, *([report.error] if report.error else [])]
        return report.progress.model_copy(update={"running": waiting, "errors": errors})

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._gallery is not None:
            self._thread.join()
            self._mailbox.leave()
            self._gallery.close()

    def _run(self) -> None:
        try:
            gallery = Gallery(self._settings)
        except Exception as error:
            log.critical("%s", error, exc_info=not isinstance(error, CodirError | OSError))
            # This status also tells a parent of several processes not to start another.
            os._exit(STARTUP_FAILURE)
        leading = False
        with suppress(OSError):  # A full disk is no reason not to serve. The loop tries again.
            leading = self._lead()
        # What is loaded by now stays. Walking it would pause every request at each full collection.
        gc.freeze()
        self._gallery = gallery
        log.info("Ready at %s, with the data in %s", url(self._settings), self._settings.data_dir)
        # The others are slow to take over, since the leader mostly leaves when all are stopping.
        while not self._stopping.wait(_POLL_SECONDS if leading else _RETRY_SECONDS):
            try:
                leading = leading or self._lead()
                for job in self._mailbox.jobs() if leading else ():
                    self._work(job)
            except OSError as error:
                log.error("Indexing has to wait: %s", error)
                self._stopping.wait(_RETRY_SECONDS)

    def _lead(self) -> bool:
        leading = self._mailbox.take(url(self._settings))
        if leading and self._folder:
            self._mailbox.post(Job(folder=self._folder))
        return leading

    def _work(self, path: Path) -> None:
        job = jobs.read(path, Job)
        if job is None:
            path.unlink(missing_ok=True)
            return
        if self._stopping.is_set():
            return
        latest, told, logged = Indexing(), 0.0, time.monotonic()

        def tell(report: Report) -> None:
            jobs.write(self._mailbox.latest, report)
            jobs.write(jobs.report_of(path), report)

        def on_progress(progress: Indexing) -> None:
            nonlocal latest, told, logged
            latest, now = progress, time.monotonic()
            if now - told < _POLL_SECONDS:
                return
            if self._stopping.is_set() or not path.exists():
                raise _CalledOff
            told = now
            with suppress(OSError):
                tell(Report(progress=progress))
            if now - logged > _LOG_SECONDS:
                logged = now
                log.info("Indexing %s. %s", job.folder, summary.summary(progress))

        try:
            done = self.gallery.index(job.folder, prune=job.prune, progress=on_progress)
        except _CalledOff:
            tell(Report(progress=latest, error="Indexing was stopped. Run it again to go on."))
        except Exception as error:
            foreseen = isinstance(error, CodirError)
            log.error("Indexing %s stopped. %s", job.folder, error, exc_info=not foreseen)
            if isinstance(error, Unavailable) and job.folder == self._folder:
                # Nobody is there to ask for the served folder again, so its job stays.
                self._stopping.wait(_RETRY_SECONDS)
                return
            tell(
                Report(
                    progress=latest, error=str(error), wrong_input=isinstance(error, InvalidInput)
                )
            )
        else:
            tell(Report(progress=done))
            for failure in done.errors:
                log.warning("%s", failure)
            log.info("Indexed %s. %s", job.folder, summary.summary(done))
            if hint := summary.text_hint(done, self.gallery.card()):
                log.info("%s", hint)
        path.unlink(missing_ok=True)


def url(settings: Settings) -> str:
    """Where a client on this machine reaches the service."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"
