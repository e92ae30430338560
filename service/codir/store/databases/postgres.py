"""The records on a PostgreSQL server, which any number of hosts share.

Writers take turns under one advisory lock, as they do in SQLite. So numbers are committed in the
order in which they were drawn, which the outbox and every cursor rely on.
"""

import hashlib
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psycopg
from filelock import FileLock
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DBAPIError

from codir.errors import TooLarge, Unavailable
from codir.files import replacing
from codir.settings import Settings
from codir.store.breaker import CircuitBreaker
from codir.store.databases import files
from codir.store.databases.interface import BUNDLES, Busy
from codir.store.databases.postgres_connection import (
    SCHEMA,
    check_session_mode,
    connect,
    options_of,
)
from codir.store.records import migrations
from codir.store.records.migrations import COLLECTION_FORMAT, VERSION
from codir.store.records.queries import LabellerSource, Records

# Behind a pooler, each idle connection takes a session from all other processes.
IDLE_CONNECTIONS = 2
SPARE_SECONDS = 3.0  # How long more of them are kept, since a busy process soon needs them again.
_NOT_OUR_FAULT = (
    psycopg.OperationalError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,  # A standby, during a failover.
)


@cache
def _engine(url: str) -> Engine:
    """Return this process's one pool of connections to a database."""
    options = options_of(url)
    check_session_mode(options)
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: connect(options),
        pool_size=8,
        max_overflow=-1,
        pool_pre_ping=True,  # A restart of the server then costs no request once it is back.
        pool_use_lifo=True,
        hide_parameters=True,
        use_native_hstore=False,
    )
    assert isinstance(engine.pool, QueuePool)
    _close_spare_connections(engine.pool)
    return engine


def _close_spare_connections(pool: QueuePool) -> None:
    """Have the pool emptied `SPARE_SECONDS` after it comes to hold over `IDLE_CONNECTIONS`."""
    scheduled = threading.Lock()

    def empty() -> None:
        scheduled.release()
        pool.dispose()

    @event.listens_for(pool, "checkin")
    def schedule(*_: object) -> None:
        if pool.checkedin() >= IDLE_CONNECTIONS and scheduled.acquire(blocking=False):
            timer = threading.Timer(SPARE_SECONDS, empty)
            timer.daemon = True
            timer.start()


class PostgresDatabase:
    """The records, and the models' files, in the database that the settings name."""

    def __init__(self, settings: Settings) -> None:
        assert settings.database_url
        self._place, self._bundles = settings.place, settings.cache_dir / BUNDLES
        with self._errors_as_unavailable():
            self._engine = _engine(settings.database_url.get_secret_value())
        self._breaker, self._closed = CircuitBreaker(), False
        self._writer = threading.Lock()  # A thread that waits here needs no connection.
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Records]:
        with self._connection() as db, db.begin():
            _driver(db).execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield Records(db)

    @contextmanager
    def write(self, labeller: LabellerSource | None = None) -> Iterator[Records]:
        with self._writer, self._connection() as db, db.begin():
            begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
            _driver(db).execute(f"{begin}; SELECT pg_advisory_xact_lock({_key('writer')})")
            records = Records(db, labeller)
            yield records
            records.flush()

    @contextmanager
    def lock(self, name: str, seconds: float = 0) -> Iterator[None]:
        """Hold an advisory lock. It is lost, unnoticed, when the server restarts."""
        with self._connection() as db:
            if not _acquire(db, _key(name), seconds):
                raise Busy(f"Another process is at work on the {name}. Try again in a while.")
            try:
                yield
            finally:
                try:
                    _driver(db).execute(f"SELECT pg_advisory_unlock({_key(name)})")
                except psycopg.OperationalError:
                    db.invalidate()

    def keep_bundle(self, records: Records, id: str, copy_to: Callable[[Path], None]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            copy_to(Path(folder))
            files.put_folder(records.db, f"{BUNDLES}/{id}", Path(folder))

    def bundle_folder(self, records: Records, id: str) -> Path:
        home = self._bundles / id
        with FileLock(self._bundles / f"{id}.lock"):
            if not home.is_dir():
                with replacing(home) as draft:
                    files.get_folder(records.db, f"{BUNDLES}/{id}", draft)
        return home

    def drop_other_bundles(self, id: str) -> None:
        with self.write() as records:
            for path in files.stamps(records.db, BUNDLES):
                if not path.startswith(f"{id}/"):
                    files.remove(records.db, f"{BUNDLES}/{path}")

    def close(self) -> None:
        self._closed = True
        self._engine.pool.dispose()

    def _bring_up_to_date(self) -> None:
        """Create or migrate the tables, in one transaction."""
        with self.read() as records:
            version = _version(records)
        if version == COLLECTION_FORMAT.version:
            return
        with self.write() as records:
            if version := _version(records):
                COLLECTION_FORMAT.migrate(records.db, version, "The collection")
            else:
                # Even with IF NOT EXISTS, making it takes a right that its owner may lack.
                if not _exists(records, f"pg_namespace WHERE nspname = '{SCHEMA}'"):
                    records.db.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")
                migrations.create(records.db)
                files.FILES.create(records.db)
            records.set_fact(VERSION, str(COLLECTION_FORMAT.version))

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        """Yield a pooled connection, and discard it if it breaks or its server turns read-only."""
        if self._closed:
            raise Unavailable("The collection is closed. Open it again.")
        try:
            with self._breaker.guarding(), self._errors_as_unavailable():
                db = self._engine.connect()
            with self._errors_as_unavailable(), db:
                try:
                    yield db
                except (DBAPIError, psycopg.Error) as error:
                    if isinstance(_cause(error), psycopg.errors.ReadOnlySqlTransaction):
                        # The server is no longer the primary, for the idle connections too.
                        db.invalidate()
                        self._engine.pool.dispose()
                    raise
                finally:
                    # SQLAlchemy does not see the errors of statements that the driver runs.
                    if not db.invalidated and _driver(db).broken:
                        db.invalidate()
        finally:
            if self._closed:
                self.close()

    @contextmanager
    def _errors_as_unavailable(self) -> Iterator[None]:
        """Turn the errors of a server that is away, or refuses, into our own."""
        try:
            yield
        except (DBAPIError, psycopg.Error) as error:
            cause = _cause(error)
            if isinstance(cause, psycopg.errors.ProgramLimitExceeded):
                raise TooLarge(
                    "PostgreSQL cannot index a path or a folder's name of over 2,700 bytes. "
                    "Shorten it."
                ) from None
            if not isinstance(cause, _NOT_OUR_FAULT):
                raise
            # The rollback on a lost connection fails too, and would hide why it was lost.
            while isinstance(cause.__context__, DBAPIError | psycopg.Error):
                cause = cause.__context__
            reason = str(cause).strip().partition("\n")[0]
            raise Unavailable(
                f"Cannot use {self._place} ({reason}). "
                "Nothing that was acknowledged is lost: try again when it is back."
            ) from None


def _cause(error: Exception) -> BaseException:
    """Return the driver's error, which SQLAlchemy may have wrapped."""
    return getattr(error, "orig", error)


def _exists(records: Records, rows: str) -> bool:
    """Return whether a catalog has such rows. A session's own cache of names can be stale."""
    return bool(records.db.exec_driver_sql(f"SELECT count(*) FROM {rows}").scalar())


def _version(records: Records) -> int:
    """Return the collection's format, or 0 if there is none. A newer one is refused."""
    if not _exists(records, f"pg_tables WHERE schemaname = '{SCHEMA}' AND tablename = 'facts'"):
        return 0
    version = int(records.fact(VERSION) or 0)
    COLLECTION_FORMAT.check(version, "The collection")
    return version


def _acquire(db: Connection, key: int, seconds: float) -> bool:
    """Take an advisory lock within `seconds`, and return whether that worked."""
    if not seconds:
        return _driver(db).execute(f"SELECT pg_try_advisory_lock({key})").fetchone() == (True,)
    with suppress(psycopg.errors.LockNotAvailable):
        wait = f"SET LOCAL lock_timeout = {round(1000 * seconds)}"
        _driver(db).execute(f"{wait}; SELECT pg_advisory_lock({key})")
        return True
    db.invalidate()  # The lock may have come in the same instant as the time-out.
    return False


def _key(name: str) -> int:
    """Return the number of the advisory lock with this name."""
    return int.from_bytes(hashlib.sha256(f"codir {name}".encode()).digest()[:7])


def _driver(db: Connection) -> psycopg.Connection:
    driver = db.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver
