"""A service's background thread, which indexes the folders in the job queue and watches some.

When the service is idle, it makes the previews that indexing left rough.
"""

import logging
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from codir.errors import CodirError, InvalidInput, Unavailable
from codir.gallery.gallery import Gallery
from codir.gallery.indexing.board import Board
from codir.gallery.indexing.jobs import Job, JobQueue, Report
from codir.gallery.indexing.summary import summary, text_hint
from codir.gallery.indexing.watcher import Watcher
from codir.gallery.results import Indexing
from codir.gallery.trash.trash import erase_expired
from codir.settings import Settings

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.25
_RETRY_SECONDS = 10
_LOG_SECONDS = 10
_IDLE_SHARE = 0.1  # Of one core. A service that used less during a pause has nothing else to do.


class _CalledOff(Exception):
    pass


class IndexWorker:
    """Each of a service's processes has one. The one that takes the queue leads."""

    def __init__(self, settings: Settings, folders: Sequence[Path]) -> None:
        self._settings, self._url, self._folders = settings, settings.url, [*folders]
        self._watcher = Watcher(folders, settings)
        self._queue = JobQueue(settings.host_dir)
        self._several_hosts = bool(settings.database_url)
        self._board: Board | None = None
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._leading = False
        self._owing = True  # Whether rough previews may be waiting.

    def start(self, gallery: Gallery) -> None:
        self._board = Board(gallery._database) if self._several_hosts else None
        with suppress(OSError):  # A full disk is no reason not to serve. The loop tries again.
            self._lead()
        thread = threading.Thread(target=self._run, args=[gallery], name="indexing", daemon=True)
        thread.start()
        self._thread = thread

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()
            self._watcher.close()
            self._queue.leave()

    def progress(self) -> Indexing:
        """Read from the queue, since another of the service's processes may be doing the work."""
        waiting = (self._thread is None and bool(self._folders)) or bool(self._queue.tickets())
        report = (self._board or self._queue).latest()
        errors = [*report.progress.errors, *([report.error] if report.error else [])]
        state = {"running": waiting or report.progress.running, "stopped": report.error}
        return report.progress.model_copy(update=state | {"errors": errors})

    def _run(self, gallery: Gallery) -> None:
        while True:
            used = time.process_time()
            # The others are slow to take over, since the leader mostly leaves when all do.
            if self._stopping.wait(_POLL_SECONDS if self._leading else _RETRY_SECONDS):
                return
            idle = time.process_time() - used < _IDLE_SHARE * _POLL_SECONDS
            try:
                self._lead()
                if self._leading:
                    self._watcher.start()
                    if idle and self._owing and not self._queue.tickets():
                        self._make_a_preview(gallery)
                    self._do_what_is_due(gallery)
                    erase_expired(gallery._database, self._settings)
            except Exception as error:
                foreseen = isinstance(error, CodirError | OSError)
                log.error("Indexing has to wait: %s", error, exc_info=not foreseen)
                self._stopping.wait(_RETRY_SECONDS)

    def _lead(self) -> None:
        if not self._leading and self._queue.take(self._url):
            if self._folders:
                self._queue.post(Job(folders=self._folders))
            self._leading = True

    def _make_a_preview(self, gallery: Gallery) -> None:
        try:
            self._owing = gallery._previews.make_next()
        except Exception as error:
            self._owing = False
            foreseen = isinstance(error, CodirError)
            log.error("Previews have to wait. %s", error, exc_info=not foreseen)

    def _do_what_is_due(self, gallery: Gallery) -> None:
        for ticket in self._queue.tickets():
            if self._stopping.is_set():
                return
            job = self._queue.job(ticket)
            if job is None or self._work(gallery, job, ticket):
                ticket.unlink(missing_ok=True)
        if (job := self._watcher.due()) and not self._work(gallery, job, None):
            self._watcher.again(job)

    def _work(self, gallery: Gallery, job: Job, ticket: Path | None) -> bool:
        """False if the job is to be tried again. The watcher's jobs have no ticket."""
        before, self._owing = self._queue.latest(), True
        latest, told, logged = Indexing(), -math.inf, time.monotonic()
        where = ", ".join(map(str, job.folders))
        served = ticket is None or job.folders == self._folders

        def on_progress(progress: Indexing) -> None:
            nonlocal latest, told, logged
            latest, now = progress, time.monotonic()
            if self._stopping.is_set():
                raise _CalledOff
            if now - told < _POLL_SECONDS or not (ticket or progress.added or progress.updated):
                return
            if ticket and not ticket.exists():
                raise _CalledOff
            told = now
            going = progress.model_copy(update={"finished_at": before.progress.finished_at})
            self._report(ticket, Report(progress=going), gallery._indexer.leading)
            if now - logged > _LOG_SECONDS:
                logged = now
                log.info("Indexing %s. %s", where, summary(progress))

        try:
            latest = gallery._indexer.run(job, on_progress)
        except _CalledOff:
            self._end(ticket, latest, "Indexing was stopped. Run it again to go on.")
        except Exception as error:
            foreseen = isinstance(error, CodirError)
            log.error("Indexing %s stopped. %s", where, error, exc_info=not foreseen)
            self._end(ticket, latest, str(error), isinstance(error, InvalidInput))
            if served and not isinstance(error, InvalidInput):
                # Nobody is there to ask for the served folders again.
                self._stopping.wait(_RETRY_SECONDS)
                return False
        else:
            if ticket or before.error or _is_news(latest, before.progress):
                self._end(ticket, latest)
                _log(where, latest, text_hint(latest, gallery.card()) if ticket else None)
        if served and not job.changed:
            self._watcher.scanned(latest.total)
        return True

    def _end(
        self, ticket: Path | None, last: Indexing, error: str | None = None, wrong: bool = False
    ) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        ended = last.model_copy(update={"running": False, "finished_at": now})
        self._report(ticket, Report(progress=ended, error=error, wrong_input=wrong), True)

    def _report(self, ticket: Path | None, report: Report, for_all: bool) -> None:
        if self._board and for_all:
            with suppress(Unavailable):
                self._board.post(report)
        with suppress(OSError):  # A full disk must not cost the job, which is tried again.
            self._queue.report(ticket, report)


def _is_news(done: Indexing, before: Indexing) -> bool:
    """Most of the watcher's runs find nothing, and then the last counts stay."""
    worse = done.missing > before.missing or not set(done.errors) <= set(before.errors)
    worse |= done.warnings != before.warnings and bool(done.warnings)
    more = any(count > before.skipped.get(suffix, 0) for suffix, count in done.skipped.items())
    return bool(done.added or done.updated or done.trashed) or worse or more


def _log(where: str, done: Indexing, hint: str | None) -> None:
    for failure in done.errors + done.warnings:
        log.warning("%s", failure)
    log.info("Indexed %s. %s", where, summary(done))
    if hint:
        log.info("%s", hint)
