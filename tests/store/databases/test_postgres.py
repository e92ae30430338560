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

from benchmarks.hosts import servers
from codir.errors import InvalidInput, Unavailable
from codir.settings import Settings
from codir.store.databases import postgres_connection
from codir.store.databases.choice import open_database
from codir.store.databases.interface import Busy
from codir.store.databases.postgres_schema import IDLE_CONNECTIONS
from codir.store.records.migrations import COLLECTION_FORMAT, VERSION
from tests.serving import until
from tests.store.made import record

needs_pgbouncer = pytest.mark.skipif(not servers.PGBOUNCER, reason="needs pgbouncer")


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CODIR_DATA_DIR", str(tmp_path))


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


@pytest.mark.parametrize("pooled", [False, pytest.param(True, marks=needs_pgbouncer)])
def test_a_slow_statement_is_waited_for_and_a_frozen_server_is_not(relayed, monkeypatch, pooled):
    monkeypatch.setattr(postgres_connection, "QUIET_SECONDS", 0.1)
    url, flowing = relayed
    thaw = threading.Timer(30, flowing.set)  # So that a failure is no hang.
    with ExitStack() as later:
        if pooled:
            url = f"{later.enter_context(servers.pgbouncer(url))}?connect_timeout=2"
        database = later.enter_context(opened(url))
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


@needs_pgbouncer
def test_a_pooler_in_transaction_mode_is_refused(postgres):
    refusal = pytest.raises(InvalidInput, match="pool_mode = session")
    with servers.pgbouncer(postgres, "transaction") as url, refusal:
        opened(url)


@needs_pgbouncer
def test_a_pooler_that_first_met_a_read_only_server_is_used_once_that_takes_writes(postgres):
    with servers.pgbouncer(postgres) as url, psycopg.connect(postgres, autocommit=True) as db:
        db.execute(f"ALTER DATABASE {db.info.dbname} SET default_transaction_read_only = on")
        with pytest.raises(Unavailable, match="read-only"):
            opened(url)
        db.execute(f"ALTER DATABASE {db.info.dbname} RESET ALL")
        end_all_sessions(postgres)
        with opened(url) as database, database.write() as records:
            records.save(record("a"), b"")
            assert records.by_id("a")


def test_a_process_keeps_few_idle_connections_however_often_it_opens_a_database(
    postgres, monkeypatch
):
    monkeypatch.setattr("codir.store.databases.postgres_schema.SPARE_SECONDS", 0.1)
    with opened(postgres) as one, opened(postgres) as two, psycopg.connect(postgres) as db:
        with ExitStack() as busy:
            for database in 2 * [one, two]:
                busy.enter_context(database.read())
        ours = "application_name = 'codir' AND datname = current_database()"
        db.autocommit = True
        count = f"SELECT count(*) FROM pg_stat_activity WHERE {ours}"
        until(lambda: db.execute(count).fetchone()[0] <= IDLE_CONNECTIONS)


def test_connections_that_have_become_read_only_are_dropped_and_none_is_made(postgres):
    with opened(postgres) as database, psycopg.connect(postgres, autocommit=True) as db:
        with database.write() as records, database.read():
            records.db.exec_driver_sql("SET default_transaction_read_only = on")
        db.execute(f"ALTER DATABASE {db.info.dbname} SET default_transaction_read_only = on")
        with pytest.raises(Unavailable, match="read-only"), database.write() as records:
            records.save(record("a"), b"")
        with pytest.raises(Unavailable, match="read-only"), database.read():
            pass
        anywhere = f"{postgres}{'&' if '?' in postgres else '?'}target_session_attrs=any"
        with opened(anywhere) as standby, standby.read() as records:
            assert records.fact("id")
        db.execute(f"ALTER DATABASE {db.info.dbname} RESET ALL")
        with database.write() as records:
            records.save(record("a"), b"")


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
