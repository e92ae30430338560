"""What the collection needs of its database. `sqlite` and `postgres` each provide it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from codir.errors import Unavailable
from codir.store.records.queries import LabellerSource, Records

WAIT_SECONDS = 60
BUNDLES = "bundles"
SCHEMA = "codir"  # In PostgreSQL: the default collection, and what all collections share.


class Busy(Unavailable):
    """Another thread, process or host has the lock."""


def busy(name: str) -> Busy:
    return Busy(f"Another process is at work on the {name}. Try again in a while.")


class Database(Protocol):
    """One collection's records, for many threads and processes.

    Writers take turns, and readers never wait. Collections with one model share its stored copy.
    """

    def read(self) -> AbstractContextManager[Records]:
        """Yield the records as they were at one moment."""

    def write(self, labeller: LabellerSource | None = None) -> AbstractContextManager[Records]:
        """Yield the records in a transaction, which is on disk when the block ends."""

    def lock(self, name: str, seconds: float = 0) -> AbstractContextManager[None]:
        """Hold a lock until the block ends or the process dies. Raises Busy after `seconds`."""

    def keep_bundle(self, records: Records, id: str, copy_to: Callable[[Path], None]) -> None:
        """Store a model's folder, unless it is stored. Name it in `records` before they commit."""

    def bundle_folder(self, records: Records, id: str) -> Path:
        """Return the folder of a stored model, on this host's disk."""

    def drop_unused_bundles(self) -> None:
        """Remove the stored models that no collection needs."""

    def close(self) -> None: ...
