"""The SQLite file: connections, transactions, and bringing it to this release's version."""

import logging
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError

from codir.errors import InvalidInput, Unavailable
from codir.files import replacing
from codir.store.databases import old_copies
from codir.store.databases.data_folder import (
    CLAIMED,
    FILE_NAME,
    first_taken,
    lock_folder,
    make_private,
)
from codir.store.databases.interface import BUNDLES, WAIT_SECONDS, Busy
from codir.store.records import migrations
from codir.store.records.migrations import COLLECTION_FORMAT
from codir.store.records.queries import LabellerSource, Records

log = logging.getLogger(__name__)

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class SqliteDatabase:
    """The records in a data folder's SQLite file."""

    def __init__(self, folder: Path, *, migrate: bool = True, keep_old: bool = True) -> None:
        """Open the collection in `folder`, or start one.

        Without `migrate`, an older collection stays as it is, and only its facts can be read.
        With `keep_old`, a migration leaves a copy of the old file beside it.
        """
        self.path, self._folder = folder / FILE_NAME, folder
        # In this order, since another process may be starting the collection just now.
        if (name := first_taken(folder, CLAIMED)) and not self.path.exists():
            raise InvalidInput(
                f"{folder} holds no collection, and a new one would overwrite its '{name}'. "
                "Name an empty folder with --data-dir."
            )
        self._engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=QueuePool, pool_size=0, pool_use_lifo=True
        )
        self._closed = False
        # SQLite's own queue for writers is a sleep between tries.
        self._writer = threading.Lock()
        try:
            version = self._version()
            if version == 0 or (migrate and version < COLLECTION_FORMAT.version):
                # Several processes may start at once, and a change of mode does not wait its turn.
                with FileLock(folder / "creating.lock"):
                    self._bring_up_to_date(keep_old)
            old_copies.remove_expired(folder)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Records]:
        with self._connection() as db:
            _driver(db).execute("BEGIN")
            yield Records(db)

    @contextmanager
    def write(self, labeller: LabellerSource | None = None) -> Iterator[Records]:
        with self._writer, self._connection() as db, db.begin():
            _driver(db).execute("BEGIN IMMEDIATE")
            records = Records(db, labeller)
            yield records
            records.flush()

    @contextmanager
    def lock(self, name: str, seconds: float = 0) -> Iterator[None]:
        try:
            held = FileLock(self._folder / f"{name}.lock").acquire(seconds, poll_interval=0.005)
        except Timeout:
            raise Busy(f"Another process is at work on the {name}. Try again in a while.") from None
        with held:
            yield

    def keep_bundle(self, records: Records, id: str, copy_to: Callable[[Path], None]) -> None:
        (self._folder / BUNDLES).mkdir(mode=0o700, exist_ok=True)
        with replacing(self.bundle_folder(records, id)) as draft:
            copy_to(draft)

    def bundle_folder(self, records: Records, id: str) -> Path:
        return self._folder / BUNDLES / id

    def drop_other_bundles(self, id: str) -> None:
        needed = {id, *old_copies.bundle_ids(self._folder)}
        for folder in (self._folder / BUNDLES).iterdir():
            if folder.name not in needed:
                shutil.rmtree(folder, ignore_errors=True)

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

    def _version(self) -> int:
        """Return the collection's format, or 0 if there is none. A newer one is refused."""
        with self._connection() as db:
            version = _driver(db).execute("PRAGMA user_version").fetchone()[0]
        if version:
            COLLECTION_FORMAT.check(version, "The collection")
        return version

    def _bring_up_to_date(self, keep_old: bool) -> None:
        """Create or migrate the tables, in one transaction, so that a kill leaves all as it was."""
        version, newest = self._version(), COLLECTION_FORMAT.version
        if version == 0:
            if first_taken(self._folder, [BUNDLES]):
                raise Unavailable(
                    f"{self.path} is empty, though its model is there. "
                    "The file is damaged: restore a backup into a new folder."
                )
            make_private(self.path)  # Its write-ahead log gets the same permissions.
            with self._connection() as db:
                _driver(db).execute("PRAGMA journal_mode = WAL")
            with self.write() as records:
                migrations.create(records.db)
                records.db.exec_driver_sql(f"PRAGMA user_version = {newest}")
        elif version < newest:
            # Alone, since an older release that has the folder open would go on writing its way.
            with (
                closing(lock_folder(self._folder, shared=False)),
                self._keeping_old(version) if keep_old else nullcontext(),
                self.write() as records,
            ):
                COLLECTION_FORMAT.migrate(records.db, version, "The collection")
                records.db.exec_driver_sql(f"PRAGMA user_version = {newest}")

    @contextmanager
    def _keeping_old(self, version: int) -> Iterator[None]:
        """Copy the file before the block migrates it, and say afterwards where the copy is."""
        old = old_copies.path_of(self._folder, version)
        log.info("Migrating %s from format %d.", self.path, version)
        try:
            with replacing(old) as draft:
                self.copy_to(draft)
        except OSError as error:
            raise Unavailable(
                f"Cannot copy {self.path} before migrating it: {error.strerror}. Nothing was "
                f"changed. The folder needs {self.path.stat().st_size / 1e6:,.0f} MB free for the "
                "copy, and more for the migration."
            ) from error
        try:
            yield
        except Unavailable:
            old.unlink()  # The file itself is unchanged, and the disk may be full.
            raise
        log.warning(
            "The collection was migrated, and older releases no longer open it. "
            "The file as it was is kept for %d days as %s.",
            old_copies.DAYS,
            old,
        )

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


def _driver(db: Connection) -> sqlite3.Connection:
    driver = db.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver
