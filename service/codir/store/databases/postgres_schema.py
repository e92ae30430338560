"""A schema on a PostgreSQL server, which any number of hosts share: transactions and locks.

Writers take turns under one advisory lock, as they do in SQLite. So numbers are committed in the
order in which they were drawn, which the outbox and every cursor rely on.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from weakref import WeakSet

import psycopg
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DBAPIError

from codir.errors import TooLarge, Unavailable
from codir.settings import Settings
from codir.store.breaker import CircuitBreaker
from codir.store.collection_ref import DEFAULT, CollectionRef, no_such_collection
from codir.store.databases.interface import SCHEMA, busy
from codir.store.databases.postgres_connection import check_session_mode, connect, options_of

# Behind a pooler, each idle connection takes a session from all other processes.
IDLE_CONNECTIONS = 2
SPARE_SECONDS = 3.0  # How long more of them are kept, since a busy process soon needs them again.
_NOT_OUR_FAULT = (
    psycopg.OperationalError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,  # A standby, during a failover.
)
_open: WeakSet["PostgresSchema"] = WeakSet()
_counting = threading.Lock()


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


class PostgresSchema:
    """One collection's schema, in the database that the settings name."""

    def __init__(
        self, settings: Settings, ref: CollectionRef = DEFAULT, writer: str = "writer"
    ) -> None:
        """`writer` names the lock under which its writers take turns."""
        assert settings.database_url
        self._place, self._ref = settings.place, ref
        self.name = f"{SCHEMA}_{ref.id}" if ref.id else SCHEMA
        with self._errors_as_unavailable():
            self._engine = _engine(settings.database_url.get_secret_value())
        self._breaker, self._closed = CircuitBreaker(), False
        with _counting:
            _open.add(self)
        self._writer = threading.Lock()  # A thread that waits here needs no connection.
        self._take_turn = f"SELECT pg_advisory_xact_lock({self._key(writer)})"
        # All schemas share one pool, so each transaction says which is meant.
        self._enter = f"SET LOCAL search_path = {self.name}"

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Yield a connection that sees the database as it was at one moment."""
        with self._connection() as db, db.begin():
            _driver(db).execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {self._enter}")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Yield a connection in a transaction, which is on disk when the block ends."""
        with self._writer, self._connection() as db, db.begin():
            begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
            _driver(db).execute(f"{begin}; {self._take_turn}; {self._enter}")
            yield db

    @contextmanager
    def lock(self, name: str, seconds: float = 0) -> Iterator[None]:
        """Hold an advisory lock. It is lost, unnoticed, when the server restarts."""
        with self._connection() as db:
            if not _acquire(db, self._key(name), seconds):
                raise busy(name)
            try:
                yield
            finally:
                try:
                    _driver(db).execute(f"SELECT pg_advisory_unlock({self._key(name)})")
                except psycopg.OperationalError:
                    db.invalidate()

    def has_table(self, name: str) -> bool:
        with self.reading() as db:
            return self.name in schemas_with(db, name)

    def prepare(self) -> None:
        """Make the schema, unless it is there."""
        with self.writing() as db:
            # Even with IF NOT EXISTS, making it takes a right that its owner may lack.
            if not db.exec_driver_sql(
                f"SELECT count(*) FROM pg_namespace WHERE nspname = '{self.name}'"
            ).scalar():
                db.exec_driver_sql(f"CREATE SCHEMA {self.name}")

    def close(self) -> None:
        """Refuse further use. The last of a pool's users closes its connections."""
        self._closed = True
        with _counting:
            _open.discard(self)
            if all(other._engine is not self._engine for other in _open):
                self._engine.pool.dispose()

    def _key(self, name: str) -> int:
        """Return the number of this schema's advisory lock with that name."""
        return lock_key(name, self.name)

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
            if isinstance(cause, psycopg.errors.UndefinedTable) and not self._ref.is_default:
                raise no_such_collection(self._ref.name) from None  # Another host has erased it.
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


def schemas_with(db: Connection, table: str) -> list[str]:
    """Return our schemas that have a table. A session's own cache of names can be stale."""
    ours = f"schemaname ~ '^{SCHEMA}(_[0-9a-f]{{32}})?$'"
    query = f"SELECT schemaname FROM pg_tables WHERE tablename = '{table}' AND {ours}"
    return [*db.exec_driver_sql(query).scalars()]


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


def lock_key(name: str, schema: str = SCHEMA) -> int:
    """Return the number of a schema's advisory lock with this name."""
    return int.from_bytes(hashlib.sha256(f"{schema} {name}".encode()).digest()[:7])


def _driver(db: Connection) -> psycopg.Connection:
    driver = db.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver
