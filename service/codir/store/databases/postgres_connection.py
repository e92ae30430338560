"""One connection to PostgreSQL, which gives up on a server that is cut off or frozen."""

import selectors
import time
from collections.abc import Mapping
from contextlib import closing
from typing import Any, Self, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_attempts, conninfo_to_dict
from psycopg.types.string import StrDumperUnknown

from codir.errors import InvalidInput
from codir.store.databases.interface import SCHEMA, WAIT_SECONDS

T = TypeVar("T")

QUIET_SECONDS = 5.0
# A server that is cut off closes no connection. The URL can set each of these otherwise.
_CLIENT = {
    "application_name": "codir",
    "client_encoding": "UTF8",
    "connect_timeout": 5,
    "keepalives_idle": 2,
    "keepalives_interval": 1,
    "keepalives_count": 3,
    "tcp_user_timeout": 5000,
}
# Nor does a host that is cut off, which would keep its locks for two hours. A session that holds a
# lock is idle, and must not be ended for that; servers before version 14 lack that setting.
_SESSION = f"""
    SET search_path = {SCHEMA};
    SET lock_timeout = '{WAIT_SECONDS}s';
    SET tcp_keepalives_idle = 5;
    SET tcp_keepalives_interval = 2;
    SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 11000;
    SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'
"""


def options_of(url: str) -> dict[str, Any]:
    """Return libpq's options: those of the URL, over our defaults."""
    try:
        return _CLIENT | conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):  # Their messages may quote the password.
        raise InvalidInput(
            "CODIR_DATABASE_URL has an unknown option, or a % that is not written as %25."
        ) from None


def connect(options: Mapping[str, Any]) -> psycopg.Connection:
    """Open a connection for the pool, with our schema and time-outs."""
    db = _WatchedConnection.open(options)
    db.adapters.register_dumper(str, _WithoutNul)
    db.execute(_SESSION)
    return db


def check_session_mode(options: Mapping[str, Any]) -> None:
    """Raise InvalidInput if a pooler on the way hands one session to several clients."""
    with closing(_WatchedConnection.open(options)) as first:
        if (session := _backend(first)) == first.info.backend_pid:  # A pooler makes up its own.
            return
        with closing(_WatchedConnection.open(options)) as second:
            second.execute("BEGIN")  # It holds whichever session it gets, the first one's too.
            is_kept = _backend(second) != session and _backend(first) == session
            second.execute("ROLLBACK")
    if not is_kept:
        raise InvalidInput(
            "CODIR_DATABASE_URL leads to a pooler in transaction mode, where locks do not hold. "
            "Set `pool_mode = session` for this database, or connect to PostgreSQL directly."
        )


def _backend(db: psycopg.Connection) -> int:
    """Return the id of the server's process that answers on this connection."""
    [(pid,)] = db.execute("SELECT pg_backend_pid()")
    return pid


class _ServerFrozen(psycopg.OperationalError):
    """The server keeps the connection open, and has stopped answering."""


class _WatchedConnection(psycopg.Connection):
    """A connection that ends a statement if its server is frozen.

    Such a server's kernel still answers keepalives, and a deadline would also end a slow statement.
    So whenever one has been quiet for a while, a new connection asks whether the server lives.
    """

    options: Mapping[str, Any]  # Of its own server: another's answer says nothing of this one.

    @classmethod
    def open(cls, options: Mapping[str, Any]) -> Self:
        """Connect to the first of the URL's servers that takes writes.

        libpq's `target_session_attrs=read-write` would believe PgBouncer, which goes on calling a
        promoted standby read-only. A URL that sets that option gets libpq's choice all the same.
        """
        failure = psycopg.OperationalError("the server is read-only, as a standby is")
        servers: list[dict[str, Any]] = conninfo_attempts(options)
        for server in servers:
            try:
                db = cls.connect(autocommit=True, **server)  # Transactions are begun by hand.
                db.options = server
                [(read_only,)] = db.execute("SHOW transaction_read_only")
            except psycopg.OperationalError as error:
                failure = error
                continue
            if read_only == "off" or "target_session_attrs" in options:
                return db
            db.close()
        raise failure

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        try:
            return super().wait(self._watching(gen), *args, **kwargs)
        except _ServerFrozen:
            self.pgconn.finish()
            raise

    def _watching(self, steps: PQGen[T]) -> PQGen[T]:
        """Pass `steps` on, and time the silence. psycopg resumes this ten times a second."""
        heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > QUIET_SECONDS:
                    if not self._server_lives():
                        raise _ServerFrozen(
                            "the server has stopped answering, or its pooler is full"
                        )
                    heard = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _server_lives(self) -> bool:
        """Return whether a new connection gets any answer. A pooler takes a login by itself."""
        try:
            db = psycopg.connect(**self.options)
            with closing(db), selectors.DefaultSelector() as answers:
                answers.register(db.fileno(), selectors.EVENT_READ)
                db.pgconn.send_query(b"SELECT 1")
                return bool(answers.select(float(self.options["connect_timeout"]) or None))
        except psycopg.OperationalError as error:
            # A refusal is a sign of life too, as when it has no connection to spare.
            return not isinstance(error, psycopg.errors.ConnectionTimeout)


class _WithoutNul(StrDumperUnknown):
    """Replaces NUL, which a name or a looked-up id may hold and PostgreSQL's text cannot."""

    def dump(self, text: str) -> Any:
        return super().dump(text.replace("\0", "\N{REPLACEMENT CHARACTER}"))
