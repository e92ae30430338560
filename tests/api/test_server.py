import signal
import socket
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psutil
import pytest
from fastapi.testclient import TestClient
from filelock import FileLock

from codir import Gallery
from codir.api.app import create_app
from codir.settings import Settings
from tests.api.asking import answer_on, begin, refusal, until_queued
from tests.pictures import encoded
from tests.serving import codir, serving, until
from tests.store.index.stand_in import StandIn

DOG = encoded("dog")


@pytest.fixture
def qdrant():
    stand_in = StandIn()
    yield stand_in
    stand_in.stop()


def indexed(http):
    return until(lambda: not (progress := http.get("/indexing").json())["running"] and progress)


def test_until_the_model_is_loaded_it_is_alive_but_not_ready(tmp_path):
    # Outside a `with` block this client does not start the application, so nothing loads.
    http = TestClient(create_app(Settings(data_dir=tmp_path)), "http://localhost")
    assert http.get("/health").is_success and http.head("/health").is_success
    for answer in http.get("/ready"), http.post("/classify", content=DOG), http.get("/images"):
        assert "loading" in refusal(answer, 503)
        assert int(answer.headers["retry-after"]) > 0


def test_sigterm_lets_an_upload_finish_and_the_next_start_has_it(tmp_path, bundle):
    (photos := tmp_path / "photos").mkdir()
    (photos / "cat.png").write_bytes(encoded("cat"))
    form = httpx.Request("POST", "/", files={"files": ("late.png", DOG)})
    with serving(tmp_path / "data", bundle, photos) as service:
        assert indexed(service.http)["added"] == 1
        kind, body = form.headers["content-type"], form.read()
        with begin(service, "/images", Content_Type=kind, Content_Length=len(body)) as connection:
            until_queued(service, 1)
            service.process.send_signal(signal.SIGTERM)
            listening = psutil.Process(service.process.pid).net_connections
            until(lambda: all(c.status != psutil.CONN_LISTEN for c in listening()))
            connection.sendall(body)
            assert answer_on(connection)[0] == 200
        assert service.process.wait(30) == 0
        assert "Traceback" not in service.log()

    photos.rename(tmp_path / "unmounted")
    (tmp_path / "data/service").mkdir(exist_ok=True)
    (tmp_path / "data/service/address").touch()  # As a power cut can leave it.
    with serving(tmp_path / "data", folder=photos) as service:
        assert indexed(service.http)["missing"] == 1
        stored = service.http.get("/images").json()["images"]
        assert [image["name"] for image in stored] == ["cat.png", "late.png"]


def test_a_table_fit_that_outlasts_the_drain_does_not_hold_up_the_exit(tmp_path, bundle):
    hurried = "import codir.api.server as s, codir.cli as c; s._DRAIN_SECONDS = 1; c.main()"
    rows = [{"grams": n // 2 * 7.5, "fruit": "plum" if n < 10 else "apple"} for n in range(20)]
    with (
        ThreadPoolExecutor() as pool,
        serving(tmp_path, bundle, command=[sys.executable, "-c", hurried]) as service,
        # While the model's lock is taken, its fit lasts for ever and costs nothing.
        FileLock(tmp_path / "tables/.fruit.lock"),
    ):
        service.http.get("/tabular/models")  # Loads the libraries, which takes seconds.
        route = "/tabular/models/fruit?target=fruit"
        answer = pool.submit(service.http.put, route, json={"rows": rows})
        until_queued(service, 1)
        service.process.terminate()
        assert "stopped" in refusal(answer.result(), 503)
        assert service.process.wait(30) == 0
        assert "unfinished" in service.log() and "Traceback" not in service.log()


def test_a_newer_data_folder_ends_the_start_with_a_message_and_is_left_untouched(tmp_path, bundle):
    Gallery.open(tmp_path, bundle).close()
    with closing(sqlite3.connect(tmp_path / "collection.sqlite")) as database:
        database.execute("PRAGMA user_version = 999")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = contents()
    result = codir("serve", data_dir=tmp_path, port=0)
    assert result.returncode == 3
    assert "newer" in result.stderr and "Traceback" not in result.stderr
    assert contents() == before


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = codir("serve", data_dir=tmp_path, port=taken.getsockname()[1])
    assert result.returncode == 3 and "--port" in result.stderr


def test_several_processes_share_one_collection_and_outlast_an_outage(tmp_path, bundle, qdrant):
    (photos := tmp_path / "photos").mkdir()
    (photos / "cat.png").write_bytes(encoded("cat"))
    with serving(tmp_path / "data", bundle, photos, workers=2, qdrant_url=qdrant.url) as service:
        until(lambda: service.log().count("Ready at") == 2)
        # A new connection for each request, so that both processes get some.
        service.http.headers["Connection"] = "close"
        assert indexed(service.http)["added"] == 1
        for seed in range(10):
            service.http.put(f"/images/{seed}", content=encoded("dog", seed=seed))
            assert service.http.get("/images").json()["total"] == seed + 2
        assert 'total{route="GET /images",status="200"} 10.0' in service.http.get("/metrics").text

        qdrant.stop()
        refusal(service.http.get("/ready"), 503)
        refusal(service.http.post("/search?add=cat"), 503)
        assert service.http.post("/classify", content=DOG).is_success
        qdrant.start()
        until(lambda: service.http.post("/search?add=cat").is_success)

        assert service.log().count("Indexed") == 1
        service.process.terminate()
        assert service.process.wait(30) == 0
