"""One connection to PostgreSQL, which gives up on a server that is cut off or frozen."""

import time
from collections.abc import Mapping
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown

from codir.errors import InvalidInput
from codir.store.databases.interface import WAIT_SECONDS

T = TypeVar("T")

SCHEMA = "codir"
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
    try:
        return _CLIENT | conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):  # Their messages may quote the password.
        raise InvalidInput(
            "CODIR_DATABASE_URL has an unknown option, or a % that is not written as %25."
        ) from None


def connect(options: Mapping[str, Any]) -> psycopg.Connection:
    db = _Watched.connect(autocommit=True, **options)  # Transactions are begun by hand.
    # A URL may list several servers, and another's answer says nothing of this one.
    db.options = {**options, "host": db.info.host, "port": db.info.port}
    db.options["hostaddr"] = db.info.hostaddr
    db.adapters.register_dumper(str, _WithoutNul)
    db.execute(_SESSION)
    return db


class _Frozen(psycopg.OperationalError):
    pass


class _Watched(psycopg.Connection):
    """A frozen server's kernel still answers keepalives, and no time-out of its own fires.

    A deadline would also end a slow statement. So whenever one has been quiet for a while, a new
    connection asks whether the server lives.
    """

    options: dict[str, Any]

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        try:
            return super().wait(self._watching(gen), *args, **kwargs)
        except _Frozen:
            self.pgconn.finish()
            raise

    def _watching(self, steps: PQGen[T]) -> PQGen[T]:
        """psycopg resumes it ten times a second, with nothing `ready` while the socket is quiet."""
        heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > QUIET_SECONDS:
                    if not self._server_lives():
                        raise _Frozen("the server has stopped answering")
                    heard = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _server_lives(self) -> bool:
        try:
            psycopg.connect(**self.options).close()
        except psycopg.OperationalError as error:
            # A refusal is a sign of life too, as when it has no connection to spare.
            return not isinstance(error, psycopg.errors.ConnectionTimeout)
        return True


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold that character, which a name or a looked-up id may."""

    def dump(self, text: str) -> Any:
        return super().dump(text.replace("\0", "\N{REPLACEMENT CHARACTER}"))
