"""The SQLite file: connections, transactions and the format's version."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from codir.errors import InvalidInput, Unavailable
from codir.store.records.queries import SCHEMA, VERSION, Records

FILE_NAME = "collection.sqlite"
WAIT_SECONDS = 60
# What a collection empties or overwrites as its own. SQLite would replay another database's log.
CLAIMED = ("bundles", "index", "service", f"{FILE_NAME}-wal")


class Database:
    """Safe for many threads and processes: writers take turns, and readers never wait."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        # In this order, since another process may be starting the collection just now.
        if (name := first_taken(folder, CLAIMED)) and not self.path.exists():
            raise InvalidInput(
                f"{folder} holds no collection, and a new one would overwrite its '{name}'. "
                "Name an empty folder with --data-dir."
            )
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        # SQLite's own queue for writers is a sleep between tries.
        self._writer = threading.Lock()
        with self._connection() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                # Several processes may start at once, and a change of mode does not wait its turn.
                with FileLock(folder / "creating.lock"):
                    db.execute("PRAGMA journal_mode = WAL")
                    db.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT;")
        if version > VERSION:
            self.close()
            raise InvalidInput(
                f"The collection was written by a newer codir (format {version}; this release "
                f"reads up to {VERSION}). It was left untouched: upgrade codir to open it."
            )

    @contextmanager
    def read(self) -> Iterator[Records]:
        """The records as they were at one moment."""
        with self._connection() as db, db:
            db.execute("BEGIN")
            yield Records(db)

    @contextmanager
    def write(self) -> Iterator[Records]:
        """All of the block's changes are on disk when it ends, or none if it raises."""
        with self._writer, self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield Records(db)

    def copy_to(self, path: Path) -> None:
        """Write a consistent snapshot, while others go on writing."""
        with self._connection() as db, closing(sqlite3.connect(path)) as copy:
            db.backup(copy)

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if self._closed:
            raise Unavailable("The collection is closed. Open it again.")
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                self._idle.append(db)
                if self._closed:
                    self.close()
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise Unavailable(
                f"Cannot use {self.path}: {error}. Nothing was changed. Check the disk's free "
                "space and the folder's permissions; if the file is damaged, restore a backup."
            ) from error

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA foreign_keys = ON")
        # A reindex grows the log by the size of all factors; hand that space back afterwards.
        db.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")
        return db


def first_taken(folder: Path, names: Iterable[str]) -> str | None:
    """The first of the names that is a file, or a folder with something in it."""
    return next((n for n in names if (folder / n).is_file() or any((folder / n).glob("*"))), None)


def hold(folder: Path, *, shared: bool) -> sqlite3.Connection | None:
    """Lock the folder until the connection closes or the process dies. None if it is taken.

    An empty database is a lock that can be shared, on every platform.
    """
    lock = sqlite3.connect(folder / "folder.lock", 0, isolation_level=None, check_same_thread=False)
    try:
        lock.execute("PRAGMA journal_mode = MEMORY")
        lock.execute("BEGIN" if shared else "BEGIN EXCLUSIVE")
        lock.execute("SELECT * FROM sqlite_master")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise Unavailable(f"Cannot lock {folder}: {error}. Check its permissions.") from error
        return None
    return lock
