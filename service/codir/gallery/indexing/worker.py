"""A service's background thread, which indexes the folders in the job queue."""

import logging
import math
import threading
import time
from contextlib import suppress
from pathlib import Path

from codir.errors import CodirError, InvalidInput, Unavailable
from codir.gallery.gallery import Gallery
from codir.gallery.indexing.jobs import Job, JobQueue, Report
from codir.gallery.indexing.summary import summary, text_hint
from codir.gallery.results import Indexing
from codir.settings import Settings

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.25
_RETRY_SECONDS = 10
_LOG_SECONDS = 10


class _CalledOff(Exception):
    pass


class IndexWorker:
    """Each of a service's processes has one. The one that takes the queue leads."""

    def __init__(self, settings: Settings, folder: Path | None) -> None:
        self._url, self._folder = settings.url, folder
        self._queue = JobQueue(settings.data_dir)
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._leading = False

    def start(self, gallery: Gallery) -> None:
        with suppress(OSError):  # A full disk is no reason not to serve. The loop tries again.
            self._lead()
        thread = threading.Thread(target=self._run, args=[gallery], name="indexing", daemon=True)
        thread.start()
        self._thread = thread

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()
            self._queue.leave()

    def progress(self) -> Indexing:
        """Read from the queue, since another of the service's processes may be doing the work."""
        waiting = (self._thread is None and bool(self._folder)) or bool(self._queue.tickets())
        report = self._queue.latest()
        errors = [*report.progress.errors, *([report.error] if report.error else [])]
        return report.progress.model_copy(update={"running": waiting, "errors": errors})

    def _run(self, gallery: Gallery) -> None:
        # The others are slow to take over, since the leader mostly leaves when all are stopping.
        while not self._stopping.wait(_POLL_SECONDS if self._leading else _RETRY_SECONDS):
            try:
                self._lead()
                for ticket in self._queue.tickets() if self._leading else ():
                    if self._stopping.is_set():
                        return
                    job = self._queue.job(ticket)
                    if job is None or self._work(gallery, ticket, job):
                        ticket.unlink(missing_ok=True)
            except OSError as error:
                log.error("Indexing has to wait: %s", error)
                self._stopping.wait(_RETRY_SECONDS)

    def _lead(self) -> None:
        if not self._leading and self._queue.take(self._url):
            if self._folder:
                self._queue.post(Job(folder=self._folder))
            self._leading = True

    def _work(self, gallery: Gallery, ticket: Path, job: Job) -> bool:
        """False if the job is to be tried again."""
        latest, told, logged = Indexing(), -math.inf, time.monotonic()

        def on_progress(progress: Indexing) -> None:
            nonlocal latest, told, logged
            latest, now = progress, time.monotonic()
            if now - told < _POLL_SECONDS:
                return
            if self._stopping.is_set() or not ticket.exists():
                raise _CalledOff
            told = now
            with suppress(OSError):
                self._queue.report(ticket, Report(progress=progress))
            if now - logged > _LOG_SECONDS:
                logged = now
                log.info("Indexing %s. %s", job.folder, summary(progress))

        try:
            done = gallery.index(job.folder, prune=job.prune, progress=on_progress)
        except _CalledOff:
            report = Report(progress=latest, error="Indexing was stopped. Run it again to go on.")
        except Exception as error:
            foreseen = isinstance(error, CodirError)
            log.error("Indexing %s stopped. %s", job.folder, error, exc_info=not foreseen)
            if isinstance(error, Unavailable) and job.folder == self._folder:
                # Nobody is there to ask for the served folder again.
                self._stopping.wait(_RETRY_SECONDS)
                return False
            wrong_input = isinstance(error, InvalidInput)
            report = Report(progress=latest, error=str(error), wrong_input=wrong_input)
        else:
            report = Report(progress=done)
            for failure in done.errors:
                log.warning("%s", failure)
            log.info("Indexed %s. %s", job.folder, summary(done))
            if hint := text_hint(done, gallery.card()):
                log.info("%s", hint)
        self._queue.report(ticket, report)
        return True
