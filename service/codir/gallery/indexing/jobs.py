"""How a running service, its other processes and the shell find each other: through files.

A folder to index is named here and never in a request, so only someone who may write to the data
folder can make the service read a path. Nothing here outlives the service that wrote it.
"""

import json
import secrets
import shutil
import time
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel

from codir.files import replacing
from codir.gallery.results import Indexing

M = TypeVar("M", bound=BaseModel)


class Address(BaseModel):
    url: str


class Job(BaseModel):
    folder: Path
    prune: bool = False


class Report(BaseModel):
    """How a job is going. `error` says why it ended early."""

    progress: Indexing
    error: str | None = None
    wrong_input: bool = False


class Mailbox:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "service"
        self._lock = FileLock(data_dir / "service.lock", blocking=False, thread_local=False)
        self._address = self._folder / "address.json"
        self.latest = self._folder / "latest.json"

    def take(self, url: str) -> bool:
        """Become the process that answers here, unless another is."""
        try:
            self._lock.acquire()
        except Timeout:
            return False
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)
        write(self._address, Address(url=url))
        return True

    def leave(self) -> None:
        if self._lock.is_locked:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._lock.release(force=True)

    def service_url(self) -> str | None:
        """Where the service that holds this data folder listens, if one does."""
        address = read(self._address, Address)
        if address is None:
            return None
        # After a crash the address stays, but the lock does not.
        try:
            with self._lock:
                return None
        except Timeout:
            return address.url

    def post(self, job: Job) -> Path:
        """Leave a job. It ends, or is called off, when the returned file is removed."""
        path = self._folder / f"{time.time_ns()}-{secrets.token_hex(4)}.job"
        write(path, job)
        return path

    def jobs(self) -> list[Path]:
        return sorted(self._folder.glob("*.job"))


def report_of(job: Path) -> Path:
    return job.with_suffix(".report")


def write(path: Path, content: BaseModel) -> None:
    with replacing(path, durable=False) as draft:
        # Unlike pydantic's writer, this one keeps a path that is not valid Unicode.
        draft.write_text(json.dumps(content.model_dump(), default=str))


def read(path: Path, kind: type[M]) -> M | None:
    try:
        return kind.model_validate(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError):  # A power cut can leave it empty.
        return None
