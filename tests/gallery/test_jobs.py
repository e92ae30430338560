import resource
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from codir import Gallery, InvalidInput, Unavailable, connect
from codir.gallery import jobs, scheduler
from codir.gallery.backup import backup, restore
from codir.gallery.indexing.scope import ScanScope
from codir.gallery.jobs import JobKind
from codir.gallery.scheduler import Scheduler
from codir.settings import Settings
from codir.store.records import jobs as table
from tests.gallery.shoots import jpeg, lay_out
from tests.serving import codir, serving, until


@pytest.fixture
def opened(tmp_path, bundle, database_url, server, monkeypatch):
    """Opens one collection as often as it is called, as several processes would."""
    for module in jobs, scheduler:
        monkeypatch.setattr(module, "RETRY_SECONDS", 0.05)
    servers = {"database_url": database_url, "qdrant_url": server.url}
    return lambda: Gallery.open(tmp_path / "data", bundle, **servers)


def states(gallery):
    return {job.kind: (job.state, job.error) for job in gallery.jobs().jobs}


class Panic(BaseException):
    """As a library in Rust raises it."""


@pytest.mark.parametrize("failure", [ZeroDivisionError, Panic])
def test_a_failure_shows_in_every_process_and_is_tried_again(opened, failure):
    mended = threading.Event()

    def steps(collection, job):
        if not mended.is_set():
            raise failure("unforeseen")
        yield

    with opened() as gallery, opened() as other:
        gallery.core.runner.submit(JobKind("odd", steps))
        until(lambda: states(other)["odd"] == ("failed", "unforeseen"))
        mended.set()
        until(lambda: states(other)["odd"] == ("done", None))


def test_a_job_that_is_submitted_while_it_runs_runs_again_and_never_twice_at_once(opened):
    log, go = [], threading.Event()

    def steps(collection, job):
        log.append("start")
        go.wait(30)
        yield
        log.append("end")

    with opened() as gallery, opened() as other:
        gallery.core.runner.submit(kind := JobKind("odd", steps))
        until(lambda: log and states(other)["odd"][0] == "running")
        other.core.runner.submit(kind)
        go.set()
        until(lambda: states(other)["odd"][0] == "done")
    assert log == 2 * ["start", "end"]


def test_a_job_whose_thread_could_not_start_runs_at_the_next_wake(gallery, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    kind = JobKind("late", lambda *_: (x for x in ()))
    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(threading.Thread, "start", refuse)
        gallery.core.runner.submit(kind)
    gallery.core.runner.wake(kind)
    until(lambda: states(gallery)["late"][0] == "done")


def test_a_move_that_is_called_off_while_it_waits_its_turn_is_not_done(opened):
    with opened() as gallery, ThreadPoolExecutor() as pool:
        with gallery.core.database.lock("move-job"):
            moved = pool.submit(gallery.move, "small")
            until(lambda: gallery.card().moving)
            with gallery.core.database.write() as records:
                table.cancel(records, "move")
        assert moved.result().name != "small" and states(gallery)["move"][0] == "cancelled"


def test_a_client_that_waits_for_a_failing_job_is_told(tmp_path, look_bundle):
    failing = (
        "from codir.gallery import jobs; from codir.gallery.labels.learning import Learner;"
        "jobs.RETRY_SECONDS = 0.2; Learner._fit = lambda *_: 1 / 0;"
        "from codir.cli import main; main()"
    )
    loop = tmp_path / "loop"  # Nor does a folder that cannot be resolved keep it from starting.
    loop.symlink_to(loop)
    with (
        serving(tmp_path, look_bundle, loop, command=[sys.executable, "-c", failing]) as service,
        connect(service.url) as gallery,
    ):
        with pytest.raises(Unavailable, match="division by zero"):
            gallery.teach("rex", yes=gallery.put("a", jpeg("dog")).id)
        assert "not a folder" in states(gallery)["watch"][1]


def test_a_killed_run_is_taken_up_by_a_service_on_its_own_host_alone(opened, tmp_path):
    folders = [lay_out(tmp_path / x, {"a.jpg": jpeg(x)}) for x in ("dog", "cat")]
    with opened() as gallery:
        own, foreign = (ScanScope([x]).as_job("index", gallery.core.settings) for x in folders)
        with gallery.core.database.write() as records:  # As a kill leaves them.
            table.save(records, table.Job(**vars(own) | {"state": "running"}))
            table.save(records, table.Job(**vars(foreign) | {"host": "another"}))
        assert [job.state for job in gallery.jobs().jobs] == 2 * ["queued"]
        with closing(Scheduler(gallery.core, [])) as service:
            service.start()
            until(lambda: gallery.indexing().added)
            assert [image.metadata["folder"] for image in gallery.images().images] == ["dog"]


def test_a_restored_copy_reads_no_folder_that_the_original_was_given(tmp_path, bundle):
    with Gallery.open(tmp_path / "old", bundle) as gallery:
        with pytest.raises(InvalidInput):
            gallery.index(tmp_path / "nowhere")
        assert "not a folder" in states(gallery)["index"][1]
    backup(Settings(data_dir=tmp_path / "old"), tmp_path / "backup.zip")
    restore(Settings(data_dir=tmp_path / "new"), tmp_path / "backup.zip")
    with Gallery.open(tmp_path / "new") as gallery:
        assert states(gallery) == {}


def test_a_failure_that_cannot_be_written_still_shows(gallery, monkeypatch):
    def full(*_):
        raise Unavailable("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(table, "save", full)
        gallery.core.runner.run(JobKind("odd", full))
    assert states(gallery)["odd"] == ("failed", "The disk is full.")


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_watching_goes_on_after_a_full_disk_and_says_meanwhile_why_it_cannot(tmp_path, bundle):
    root = lay_out(tmp_path / "lib", {"a.jpg": jpeg("dog")})
    with serving(tmp_path / "data", bundle, root, rescan_seconds=0) as service:
        until(lambda: service.http.get("/indexing").json()["finished_at"])
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        lay_out(root, {"b.jpg": jpeg("cat")})
        until(lambda: service.http.get("/indexing").json()["stopped"])
        assert "failed" in codir("jobs", data_dir=tmp_path / "data").stdout
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, 2 * [resource.RLIM_INFINITY])
        until(lambda: service.http.get("/images").json().get("total") == 2)
