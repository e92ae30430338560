import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from codir.errors import InvalidInput, Unavailable
from codir.settings import Settings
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
