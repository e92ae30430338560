import socket
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer

import psycopg
import pytest

from codir.errors import InvalidInput, Unavailable
from codir.settings import Settings
from codir.store.databases import postgres_connection
from codir.store.databases.choice import open_database
from codir.store.databases.interface import Busy
from codir.store.records.migrations import COLLECTION_FORMAT, VERSION
from tests.store.made import record


def opened(url, **settings):
    return closing(open_database(Settings.read(database_url=url, **settings)))


def end_all_sessions(url):
    """What clients see of a restart."""
    with psycopg.connect(url) as db:
        db.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )


def test_hosts_that_start_together_make_one_collection(postgres):
    def id(_):
        with opened(postgres) as database, database.read() as records:
            return records.fact("id")

    with ThreadPoolExecutor() as pool:
        [only] = {*pool.map(id, range(4))}
    assert only


def test_a_reader_sees_one_moment_and_a_lock_has_one_holder(tmp_path, database_url):
    with (
        opened(database_url, data_dir=tmp_path) as one,
        opened(database_url, data_dir=tmp_path) as two,
    ):
        with one.read() as before:
            assert before.tally("image") == 0
            with two.write() as records:
                records.save(record("a"), b"")
            assert before.by_id("a") is None
        with one.lock("job"), pytest.raises(Busy), two.lock("job", 0.05):
            pass
        with two.lock("job"), one.read() as after:
            assert after.by_id("a")


def test_a_restart_fails_only_the_write_under_way(postgres):
    with opened(postgres) as database:
        with pytest.raises(Unavailable, match="PostgreSQL at"), database.write() as records:
            records.save(record("a"), b"")
            end_all_sessions(postgres)
        with database.write() as records:
            records.save(record("b"), b"")
        end_all_sessions(postgres)
        with database.read() as records:
            assert [x.id for x in records.after(0, 9)] == ["b"]


@pytest.fixture
def relayed(postgres):
    """A URL by way of a relay, and an event. While that is clear, bytes are taken and held back."""
    with psycopg.connect(postgres) as db:
        address = db.info.host, db.info.port
    (flowing := threading.Event()).set()

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(address) as server, suppress(OSError):
                other = {server: self.request, self.request: server}
                while data := (side := select([*other], [], [])[0][0]).recv(2**16):
                    flowing.wait()
                    other[side].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        query = f"host=127.0.0.1&port={relay.server_address[1]}&connect_timeout=2"
        yield f"{postgres}{'&' if '?' in postgres else '?'}{query}", flowing
        flowing.set()
        relay.shutdown()


def test_a_slow_statement_is_waited_for_and_a_frozen_server_is_not(relayed, monkeypatch):
    monkeypatch.setattr(postgres_connection, "QUIET_SECONDS", 0.1)
    url, flowing = relayed
    thaw = threading.Timer(30, flowing.set)  # So that a failure is no hang.
    with opened(url) as database, ExitStack() as later:
        later.callback(thaw.cancel)
        with database.write() as records:
            records.db.exec_driver_sql("SELECT pg_sleep(0.5)")
            records.save(record("a"), b"")
        with pytest.raises(Unavailable, match="stopped answering"), database.write() as records:
            flowing.clear()
            thaw.start()
            records.save(record("b"), b"")
        flowing.set()
        with database.write() as records:
            assert [x.id for x in records.after(0, 9)] == ["a"]


def test_a_server_that_ends_idle_sessions_takes_no_lock_away(postgres):
    with psycopg.connect(postgres, autocommit=True) as db:
        db.execute(f"ALTER DATABASE {db.info.dbname} SET idle_session_timeout = 100")
        db.execute(f"ALTER DATABASE {db.info.dbname} SET idle_in_transaction_session_timeout = 900")
    with opened(postgres) as one, opened(postgres) as two:
        with one.lock("job"), pytest.raises(Busy), two.lock("job", 0.5):
            pass
        with pytest.raises(Unavailable, match="idle-in-transaction"), one.write() as records:
            time.sleep(1.2)
            records.save(record("a"), b"")


def test_a_newer_collection_is_refused(postgres):
    with opened(postgres) as database, database.write() as records:
        records.set_fact(VERSION, str(COLLECTION_FORMAT.version + 1))
    with pytest.raises(InvalidInput, match="newer codir"):
        opened(postgres)


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://me:{}@127.0.0.1:1/db",
        "postgresql://me@127.0.0.1:1/db?password={}",
        "postgresql://me:x@{}@127.0.0.1:1/db",
        "postgresql://me:{}/x@127.0.0.1:1/db",
        "postgresql://me:{}%zz@127.0.0.1:1/db",
        "mysql://me:{}@127.0.0.1:1/db",
    ],
)
def test_no_error_shows_the_password(template):
    password = "open-sesame"
    with pytest.raises((InvalidInput, Unavailable), match=r"PostgreSQL|DATABASE_URL") as caught:
        opened(template.format(password))
    assert password not in "".join(traceback.format_exception(caught.value))
