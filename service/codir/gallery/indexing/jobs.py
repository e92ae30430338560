"""The queue of folders to index, which one host's processes and its shell share through files.

A folder is named here and never in a request, so only someone who may write to the data folder can
make the service read a path. Nothing here outlives the service that wrote it.
"""

import json
import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel

from codir.errors import InvalidInput, Unavailable
from codir.files import replacing
from codir.gallery.results import Indexing

M = TypeVar("M", bound=BaseModel)


class Address(BaseModel):
    url: str


class Job(BaseModel):
    """With `changed` paths, only the places where those lie. `busy` ones are being written."""

    folders: list[Path]
    prune: bool = False
    changed: list[Path] = []
    busy: list[Path] = []

    def roots(self) -> list[Path]:
        """The folders by their real paths, without those that lie in another."""
        real = dict.fromkeys(folder.expanduser().resolve() for folder in self.folders)
        return [folder for folder in real if real.keys().isdisjoint(folder.parents)]


class Report(BaseModel):
    """How a job is going. `error` says why it ended early."""

    progress: Indexing
    error: str | None = None
    wrong_input: bool = False


class JobQueue:
    """A job's ticket is its file. The job ends, or is called off, when that is removed."""

    def __init__(self, host_dir: Path) -> None:
        self._folder = host_dir / "service"
        self._lock = FileLock(host_dir / "service.lock", blocking=False, thread_local=False)
        self._address = self._folder / "address.json"
        self._latest = self._folder / "latest.json"

    def take(self, url: str) -> bool:
        """Become the process that does the jobs, unless another is."""
        try:
            self._lock.acquire()
        except Timeout:
            return False
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)
        _write(self._address, Address(url=url))
        return True

    def leave(self) -> None:
        if self._lock.is_locked:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._lock.release(force=True)

    def service_url(self) -> str | None:
        """Where the service that holds this data folder listens, if one does."""
        address = _read(self._address, Address)
        if address is None:
            return None
        # After a crash the address stays, but the lock does not.
        try:
            with self._lock:
                return None
        except Timeout:
            return address.url

    def post(self, job: Job) -> Path:
        ticket = self._folder / f"{time.time_ns()}-{secrets.token_hex(4)}.job"
        _write(ticket, job)
        return ticket

    def tickets(self) -> list[Path]:
        return sorted(self._folder.glob("*.job"))

    def job(self, ticket: Path) -> Job | None:
        return _read(ticket, Job)

    def report(self, ticket: Path | None, report: Report) -> None:
        _write(self._latest, report)
        if ticket:
            _write(ticket.with_suffix(".report"), report)

    def latest(self) -> Report:
        return _read(self._latest, Report) or Report(progress=Indexing())

    def run(self, job: Job, progress: Callable[[Indexing], object]) -> Indexing:
        """Have the service do a job, and wait for it. An interruption calls it off."""
        ticket = self.post(job)
        reports = ticket.with_suffix(".report")
        try:
            while ticket.exists() and self.service_url():
                if report := _read(reports, Report):
                    progress(report.progress)
                time.sleep(0.1)
            report = _read(reports, Report)
        finally:
            ticket.unlink(missing_ok=True)
            reports.unlink(missing_ok=True)
        if report and report.error:
            raise (InvalidInput if report.wrong_input else Unavailable)(report.error)
        if report is None or report.progress.running:
            raise Unavailable("The service stopped meanwhile. Run this again to go on.")
        return report.progress


def _write(path: Path, content: BaseModel) -> None:
    with replacing(path, durable=False) as draft:
        # Unlike pydantic's writer, this one keeps a path that is not valid Unicode.
        draft.write_text(json.dumps(content.model_dump(), default=str))


def _read(path: Path, kind: type[M]) -> M | None:
    try:
        return kind.model_validate(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError):  # A power cut can leave it empty.
        return None
