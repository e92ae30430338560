"""Records and index agree again by themselves, whatever happened in between."""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from codir.errors import InvalidInput, Unavailable
from codir.settings import Settings
from codir.store.index import filters, interface
from codir.store.index.embedded import FLUSH_EVERY, EmbeddedIndex
from codir.store.index.filters import EVERYTHING
from codir.store.records.migrations import COLLECTION_FORMAT
from codir.store.store import Store
from tests.store.made import SIZE, record


@contextmanager
def opened(folder, **settings):
    with closing(Store(Settings(data_dir=folder, **settings))) as collection:
        with collection.database.write() as records:
            records.set_fact("vector_size", str(SIZE))
        yield collection


@pytest.fixture
def servers(server, database_url):
    return {"qdrant_url": server.url, "database_url": database_url}


def save(collection, *items):
    with collection.write() as records:
        for item in items:
            records.save(item, b"jpeg")


def found(collection, *where):
    """The ids that the index gives, with None for a point that has no record."""
    numbers = collection.index().page(filters.build([], [], where, bool)[0], 0, 5000)
    with collection.database.read() as records:
        known = records.by_numbers(numbers)
    return [known[number].id if number in known else None for number in numbers]


def test_changes_that_never_reached_the_index_are_worked_off_at_the_next_start(tmp_path):
    with opened(tmp_path) as collection:
        save(collection, record("a", state="old"), record("b"))
        with collection.database.write() as records:  # As if killed right after the commit.
            records.save(record("a", state="new"))
            records.delete(records.by_id("b"))
            records.save(record("c"), b"jpeg")
    with opened(tmp_path) as collection:
        assert found(collection) == ["a", "c"]
        assert found(collection, "state:new") == ["a"]


def test_a_note_stays_until_the_index_has_its_change_on_disk(tmp_path):
    def notes():
        with collection.database.read() as records:
            return len(records.outbox(0, 1000))

    with opened(tmp_path) as collection:
        save(collection, record("a"))
        assert (found(collection), notes()) == (["a"], 1)
        save(collection, *map(record, range(FLUSH_EVERY)))
        assert notes() == 0
        with collection.write() as records:
            records.delete(records.by_id("a"))
        assert (found(collection)[0], notes()) == ("0", 1)


def test_a_write_that_fails_halfway_leaves_nothing(tmp_path):
    with opened(tmp_path) as collection:
        with pytest.raises(ZeroDivisionError), collection.write() as records:
            records.save(record("a", labels=["dog"]), b"jpeg")
            records.save(record(1 / 0), b"jpeg")
        assert found(collection) == []
        with collection.database.read() as records:
            assert records.tally("image") == records.tally("label", "dog") == 0


@pytest.mark.parametrize("damaged", [None, "shard.json", "*/**/*.json"])
def test_a_lost_index_is_rebuilt_from_the_records(tmp_path, damaged):
    with opened(tmp_path) as collection:
        save(collection, *(record(n, odd=n % 2) for n in range(1100)))
    if not damaged:
        shutil.rmtree(tmp_path / "index")
    for file in tmp_path.glob(f"index/{damaged}"):
        file.write_text("{")
    with opened(tmp_path) as collection:
        assert found(collection, "odd:1") == [str(n) for n in range(1, 1100, 2)]


@pytest.mark.parametrize("left", [["segments/a/b", "wal/c"], ["parts.json", "first/segments/a"]])
def test_an_earlier_releases_index_is_rebuilt_and_its_files_are_removed(tmp_path, left):
    index = tmp_path / "index"
    with opened(tmp_path) as collection:
        save(collection, *map(record, range(FLUSH_EVERY)))
    shutil.rmtree(index)
    for name in left:
        (index / name).parent.mkdir(parents=True, exist_ok=True)
        (index / name).write_text("{}")
    with opened(tmp_path) as collection:
        assert len(found(collection)) == FLUSH_EVERY
    assert len([*index.iterdir()]) == 2 and not any((index / name).exists() for name in left)


@pytest.mark.parametrize("on_server", [False, True])
def test_an_index_from_before_words_were_indexed_gains_them(
    tmp_path, server, on_server, monkeypatch
):
    settings = {"qdrant_url": server.url if on_server else None}
    with monkeypatch.context() as patch, opened(tmp_path, **settings) as collection:
        patch.delitem(interface.PAYLOAD_FIELDS, "words")
        save(collection, *(record(n, caption=f"Boat {n}") for n in range(FLUSH_EVERY)))
        with collection.database.write() as records:  # As release 0.2 named the place.
            records.set_fact("index", records.fact("index").partition(" (payload")[0])
    with opened(tmp_path, **settings) as collection:
        assert found(collection, "caption~7 boat") == ["7"]


@pytest.mark.parametrize("files", ["tracker.dat", "chunk_0.mmap"])
def test_an_index_that_opens_with_a_file_cut_short_is_rebuilt(tmp_path, files, caplog):
    with opened(tmp_path) as collection:
        save(collection, *(record(n, odd=n % 2) for n in range(FLUSH_EVERY)))
    for file in (tmp_path / "index").rglob(files):
        os.truncate(file, 100)
    with opened(tmp_path) as collection:
        assert len(found(collection, "odd:1")) == FLUSH_EVERY / 2
    assert "Rebuilding" in caplog.text


def test_an_index_that_has_lost_points_is_rebuilt(tmp_path, server, servers, caplog):
    with opened(tmp_path, **servers) as collection:
        save(collection, record("a"), record("b"))
    server.local.delete(*server.created, [1])
    with opened(tmp_path, **servers) as collection:
        assert found(collection) == ["a", "b"] and "it holds 1 images" in caplog.text


@pytest.mark.parametrize("older", ["index", "collection.sqlite"])
def test_an_index_of_another_time_than_the_records_is_rebuilt(tmp_path, older):
    data, then = tmp_path / "data", tmp_path / "then"
    for state in "old", "new":
        with opened(data) as collection:
            save(collection, *(record(n, state=state) for n in range(FLUSH_EVERY)))
        if state == "old":
            shutil.copytree(data, then)
    if older == "index":
        shutil.rmtree(data / older)
    (then / older).replace(data / older)
    with opened(data) as collection:
        assert len(found(collection, "state:new")) == (FLUSH_EVERY if older == "index" else 0)


def test_a_server_that_comes_back_from_a_snapshot_is_filled_again(
    tmp_path, server, servers, caplog
):
    with opened(tmp_path, **servers) as collection:
        save(collection, record("a", state="old"))
        snapshot = deepcopy(server.local._client.collections)
        save(collection, record("a", state="new"))
    with opened(tmp_path, **servers) as collection:
        assert found(collection, "state:new") == ["a"] and not caplog.text
        server.stop()
        with pytest.raises(Unavailable):
            collection.check()
        server.local._client.collections = snapshot
        server.start()
        assert found(collection, "state:new") == ["a"] and "does not match" in caplog.text


def test_an_engine_that_dies_costs_one_request(tmp_path):
    with opened(tmp_path) as collection:
        others = psutil.Process().children()
        save(collection, record("a"))
        [engine] = {*psutil.Process().children()} - {*others}
        engine.kill()
        with pytest.raises(Unavailable, match="No image is lost"):
            found(collection)
        assert found(collection) == ["a"]


def test_a_start_waits_for_the_engine_of_a_killed_service_and_keeps_its_index(tmp_path, caplog):
    with opened(tmp_path) as collection:
        save(collection, record("a"))
    lingering = EmbeddedIndex(tmp_path / "index")
    assert lingering.exists()
    with ThreadPoolExecutor() as pool, opened(tmp_path) as collection:
        with closing(lingering):
            answer = pool.submit(found, collection)
            with pytest.raises(TimeoutError):
                answer.result(1)
        assert answer.result() == ["a"]
    assert "Rebuilding" not in caplog.text


def test_the_index_follows_from_embedded_to_a_server_and_back(tmp_path, server):
    with opened(tmp_path) as collection:
        save(collection, record("a"), record("b"))
    with opened(tmp_path, qdrant_url=server.url) as collection:
        assert found(collection) == ["a", "b"]
        with collection.write() as records:
            records.delete(records.by_id("a"))
    with opened(tmp_path) as collection:
        assert found(collection) == ["b"]


def test_two_collections_on_one_server_keep_apart(tmp_path, server):
    cluster = {"qdrant_url": server.url, "qdrant_shards": 6, "qdrant_replication": 3}
    with opened(tmp_path / "1", **cluster) as one, opened(tmp_path / "2", **cluster) as two:
        save(one, record("a", side="one"))
        save(two, record("b", side="two"))
        assert (found(one, "side:one"), found(two, "side:one")) == (["a"], [])
    asked = [(made.shard_number, made.replication_factor) for made in server.created.values()]
    assert asked == [(6, 3), (6, 3)]


def test_the_server_is_asked_to_index_each_range_with_its_own_scale(tmp_path, server):
    with opened(tmp_path, qdrant_url=server.url) as collection:
        collection.check()
    [schemas] = server.indexed.values()
    nested = {field: schema.nested for field, schema in schemas.items() if schema.nested}
    assert nested == {"ranges[].scale": "ranges", "ranges[].value": "ranges"}
    assert (schemas["words"].tokenizer, schemas["words"].lowercase) == ("whitespace", False)


def test_while_the_server_is_down_nothing_is_stored_and_then_it_recovers(tmp_path, server, servers):
    with opened(tmp_path, **servers) as collection:
        save(collection, record("a"))
        server.stop()
        with pytest.raises(Unavailable, match="does not answer"):
            save(collection, record("b"))
        server.start()
        assert found(collection) == ["a"]


def test_a_write_that_the_index_refuses_is_kept_and_no_stale_answer_is_given(
    tmp_path, server, servers
):
    with opened(tmp_path, **servers) as collection:
        collection.check()
        server.takes_writes = False
        save(collection, record("a"))
        with pytest.raises(Unavailable, match="No space left"):
            found(collection)
        server.takes_writes = True
        assert found(collection) == ["a"]


def test_a_server_that_comes_back_empty_is_filled_again(tmp_path, server, servers):
    with opened(tmp_path, **servers) as collection:
        save(collection, record("a"))
        server.local.delete_collection(*server.created)
        assert found(collection) == ["a"]


@pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")
def test_the_servers_key_is_sent_and_a_wrong_one_is_named(tmp_path, server):
    server.key = "right"
    wrong = opened(tmp_path, qdrant_url=server.url, qdrant_api_key="wrong")
    with wrong as collection, pytest.raises(Unavailable, match="CODIR_QDRANT_API_KEY"):
        collection.check()
    with opened(tmp_path, qdrant_url=server.url, qdrant_api_key="right") as collection:
        assert collection.index().count(EVERYTHING) == 0


def test_an_address_that_serves_a_web_page_is_named(tmp_path):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n<html>")

    with HTTPServer(("127.0.0.1", 0), Page) as site:
        threading.Thread(target=site.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}"
        with opened(tmp_path, qdrant_url=url) as collection, pytest.raises(Unavailable, match=url):
            collection.check()


def test_a_server_address_without_a_scheme_is_explained(tmp_path):
    with pytest.raises(InvalidInput, match="must look like http://"):
        Store(Settings(data_dir=tmp_path, qdrant_url="127.0.0.1:1"))


def test_writers_that_share_a_collection_leave_the_last_state_in_the_index(tmp_path, servers):
    def count_up(collection):
        for _ in range(10):
            with collection.write() as records:
                records.save(record("a", n=records.by_id("a").user_metadata["n"] + 1))

    with opened(tmp_path, **servers) as one, opened(tmp_path, **servers) as two:
        save(one, record("a", n=0))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(count_up, [one, two, one, two]))
        assert found(two, "n:40") == ["a"]


@pytest.mark.parametrize(("first", "second"), [(False, False), (False, True), (True, False)])
def test_the_embedded_index_shares_its_folder_with_nobody(tmp_path, server, first, second):
    one, two = ({"qdrant_url": server.url if remote else None} for remote in (first, second))
    with opened(tmp_path, **one), pytest.raises(Unavailable, match="in use by another process"):
        Store(Settings(data_dir=tmp_path, **two))
    Store(Settings(data_dir=tmp_path, **two)).close()


def test_a_folder_from_a_newer_release_is_refused_and_left_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "collection.sqlite")) as db:
        db.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA user_version = {COLLECTION_FORMAT.version + 1};"
        )
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InvalidInput, match="newer codir"):
        Store(Settings(data_dir=tmp_path))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


FILL_THE_DISK = """
import resource, sys
from codir.errors import Unavailable
from tests.store.test_store import opened, record, save

resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
with opened(sys.argv[1], qdrant_url=sys.argv[2]) as collection:
    try:
        for n in range(1000):
            save(collection, record(n, filler="x" * 10_000))
            print(n)
    except Unavailable as error:
        sys.exit(str(error))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_loses_nothing_acknowledged(tmp_path, server, pytestconfig):
    command = [sys.executable, "-c", FILL_THE_DISK, tmp_path, server.url]
    run = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert "free space" in run.stderr
    with opened(tmp_path, qdrant_url=server.url) as collection:
        assert found(collection) == run.stdout.split() != []


def test_a_commit_waits_for_the_drive_itself(tmp_path):
    with opened(tmp_path) as collection, collection.database.write() as records:
        asked = [records.db.exec_driver_sql(f"PRAGMA {x}") for x in ("synchronous", "fullfsync")]
        assert [x.scalar() for x in asked] == [2, 1]
