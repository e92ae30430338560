"""How a command finds the service that holds its data folder, and hands it a folder to index.

A folder is named in the jobs table and never in a request, so only someone who may write to the
database can make the service read a path.
"""

import time
from collections.abc import Callable
from contextlib import closing

from filelock import FileLock, Timeout

from codir.errors import InvalidInput, Unavailable
from codir.files import replacing
from codir.gallery.indexing.scope import ScanScope
from codir.gallery.results import Indexing
from codir.settings import Settings

_POLL_SECONDS = 0.1


class ServiceLock:
    """Held by the one process of a host's service that does the host's own jobs."""

    def __init__(self, settings: Settings) -> None:
        path = settings.host_dir / "service.lock"
        self._lock = FileLock(path, blocking=False, thread_local=False)
        self._address = settings.host_dir / "service" / "address"

    def take(self, url: str) -> bool:
        """Take the lock and leave the service's `url` beside it. False if another has it."""
        try:
            self._lock.acquire()
        except Timeout:
            return False
        with replacing(self._address, durable=False) as draft:
            draft.write_text(url)
        return True

    def release(self) -> None:
        if self._lock.is_locked:
            self._address.unlink(missing_ok=True)
            self._lock.release(force=True)

    def service_url(self) -> str | None:
        """Return where the service that holds the lock listens, if one does."""
        try:
            url = self._address.read_text()
            with self._lock:  # After a crash the address stays, but the lock does not.
                return None
        except Timeout:
            return url
        except (FileNotFoundError, NotADirectoryError):
            return None


def index_through_service(
    settings: Settings,
    collection: str,
    scope: ScanScope,
    nudge: Callable[[], object],
    on_progress: Callable[[Indexing], object] | None,
) -> Indexing:
    """Have this host's service index some folders, and wait. An interruption calls that off.

    `nudge` asks the service anything about the collection, so that it opens it and finds the job.
    """
    # Commands that only ask the service need no SQL, whose import takes a fifth of a second.
    from codir.store.databases.choice import open_database
    from codir.store.records import jobs
    from codir.store.registry import find_collection

    ref = find_collection(settings, collection)
    job, lock = scope.as_job("index", settings), ServiceLock(settings)
    with closing(open_database(settings, ref)) as database:
        with database.write() as records:
            jobs.save(records, job)
        try:
            while job.state in jobs.UNFINISHED:
                if not lock.service_url():
                    raise Unavailable(
                        "The service stopped meanwhile, and goes on at its next start."
                    )
                if job.state == "queued" and not ref.is_default:
                    nudge()
                if on_progress:
                    on_progress(Indexing.model_validate(job.progress))
                time.sleep(_POLL_SECONDS)
                with database.read() as records:
                    job = jobs.by_key(records, job.key) or job
        except KeyboardInterrupt:
            with database.write() as records:
                jobs.cancel(records, job.key)
            raise
    if job.state != "done":
        raise (InvalidInput if job.is_wrong_input else Unavailable)(
            job.error or "It was called off."
        )
    return Indexing.model_validate(job.progress)
