"""An SQLite file: its connections, its transactions, and the locks beside it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, QueuePool, create_engine, inspect
from sqlalchemy.exc import DBAPIError

from codir.errors import Unavailable
from codir.store.databases.data_folder import make_private
from codir.store.databases.interface import WAIT_SECONDS, busy

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class SqliteFile:
    """A file for many threads and processes. Writers take turns, and readers never wait."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=QueuePool, pool_size=0, pool_use_lifo=True
        )
        self._closed = False
        # SQLite's own queue for writers is a sleep between tries.
        self._writer = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Yield a connection that sees the file as it was at one moment."""
        with self._connection() as db:
            _driver(db).execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Yield a connection in a transaction, which is on disk when the block ends."""
        with self._writer, self._connection() as db, db.begin():
            _driver(db).execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def lock(self, name: str, seconds: float = 0) -> Iterator[None]:
        """Hold a lock until the block ends or the process dies. Raises Busy after `seconds`."""
        with file_lock(self.path.parent, name, seconds):
            yield

    def has_table(self, name: str) -> bool:
        if not self.path.exists():
            return False
        with self.reading() as db:
            return inspect(db).has_table(name)

    def prepare(self) -> None:
        """Set a new file up. Hold a lock, since a change of mode does not wait its turn."""
        with self._connection() as db:
            make_private(self.path)  # Its write-ahead log gets the same permissions.
            _driver(db).execute("PRAGMA journal_mode = WAL")

    def copy_to(self, path: Path) -> None:
        """Write a consistent snapshot, while others go on writing. OSError is about `path`."""
        path.touch(mode=0o600)
        with self._connection() as db:
            try:
                with closing(sqlite3.connect(path)) as copy:
                    copy.execute("PRAGMA journal_mode = OFF")  # A failed copy is thrown away.
                    _driver(db).backup(copy)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_IOERR_READ:
                    raise
                raise OSError(None, str(error)) from error

    def close(self) -> None:
        self._closed = True
        self._engine.pool.dispose()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        """Yield a connection, and turn the errors of a full or damaged disk into our own."""
        if self._closed:
            raise Unavailable("The collection is closed. Open it again.")
        try:
            with self._engine.connect() as db:
                yield db
        except (DBAPIError, sqlite3.DatabaseError) as error:
            cause = getattr(error, "orig", error)
            if isinstance(cause, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            advice = "Check the disk's free space and the folder's permissions"
            if getattr(cause, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                advice = "The file is damaged: restore a backup"
            raise Unavailable(
                f"Cannot use {self.path}: {cause}. Nothing was changed. {advice}."
            ) from error
        finally:
            if self._closed:
                self.close()

    def _connect(self) -> sqlite3.Connection:
        # Transactions are begun by hand: the driver's own would leave out reads and migrations.
        db = sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
        db.execute("PRAGMA foreign_keys = ON")
        # A reindex grows the log by the size of all factors; hand that space back afterwards.
        db.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")
        return db


@contextmanager
def file_lock(folder: Path, name: str, seconds: float) -> Iterator[None]:
    """Hold the lock `name` in a folder. Raises Busy after `seconds`."""
    try:
        held = FileLock(folder / f"{name}.lock").acquire(seconds, poll_interval=0.005)
    except Timeout:
        raise busy(name) from None
    with held:
        yield


def _driver(db: Connection) -> sqlite3.Connection:
    driver = db.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver
