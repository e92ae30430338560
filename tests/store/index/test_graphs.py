"""The embedded index in parts, whose graphs are built while it answers. All sizes are made tiny."""

import shutil
import threading
from contextlib import closing

import numpy as np
import pytest

from codir.errors import Unavailable
from codir.store.index import filters, graphs
from codir.store.index.embedded import EmbeddedIndex
from codir.store.index.engine import Engine
from codir.store.index.filters import EVERYTHING
from codir.store.index.interface import Point
from codir.store.index.parts import Part
from tests.serving import until
from tests.store.made import SIZE, record

X = [1.0, 0.0, 0.0, 0.0]
FULL = range(1, 301)
NEW = filters.build([], [], ["state:new"], bool)[0]


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setattr(Part, "POINTS", len(FULL) - 5)
    monkeypatch.setattr(graphs, "LEAST_CHANGES", 200)
    monkeypatch.setattr(graphs, "QUIET_SECONDS", 0)
    monkeypatch.setattr(graphs, "MOST_MISSED", 10)
    monkeypatch.setattr(graphs, "NICENESS", 0)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def index(folder):
    with closing(EmbeddedIndex(folder)) as index:
        index.reset(SIZE)
        yield index


@pytest.fixture
def after(monkeypatch):
    """`after("copy", job)` does the job on another thread, while a build stands at that step."""
    jobs, done, call = {}, [], Engine.call

    def stepping(engine, method, *arguments):
        answer = call(engine, method, *arguments)
        if threading.current_thread().name == "graphs" and (job := jobs.pop(method, None)):
            other = threading.Thread(target=lambda: done.append(job()), daemon=True)
            other.start()
            other.join(30)
        return answer

    def after(step, job):
        jobs[step] = job
        return done

    monkeypatch.setattr(Engine, "call", stepping)
    return after


def points(numbers, **metadata):
    def vector(number):
        return np.random.default_rng(number).standard_normal(SIZE)

    labels = ["dog"], ["dog", "cat"]
    return [Point.of(record(n, vector(n), labels[n % 2], n, **metadata)) for n in numbers]


def held(index, selection=EVERYTHING):
    numbers = index.page(selection, 0, 1000)
    assert sorted(match.number for match in index.nearest(X, selection, 1000)) == numbers
    return numbers


def built(folder):
    return {*folder.glob("*/segments/*/vector_index/graph.bin")}


def reopened(folder, selection=EVERYTHING):
    with closing(EmbeddedIndex(folder)) as index:
        assert index.exists()
        index.wait_for_graphs()
        return held(index, selection)


def test_parts_answer_as_one_index(index, folder):
    index.write(points(FULL), [])
    index.write(points([7], state="new"), [])  # An old number begins no part.
    index.write(points(range(301, 311)), [])
    index.write(points(range(311, 601)), [])
    index.write(points([310, 8], state="new"), [9, 311])
    index.wait_for_graphs()
    kept = [n for n in range(1, 601) if n not in (9, 311)]
    assert len([*folder.glob("*/segments")]) == 2
    assert held(index) == kept and held(index, NEW) == [7, 8, 310]
    assert index.page(EVERYTHING, 308, 4) == [308, 309, 310, 312]
    assert index.count(EVERYTHING) == 598
    assert index.label_counts(EVERYTHING) == {"dog": 598, "cat": 298}
    best = sorted(points(kept), key=lambda point: -point.vector[0])[:20]
    found = [(match.number, match.factors) for match in index.nearest(X, EVERYTHING, 20, True)]
    assert found == [(x.number, b"factors of %d" % x.number) for x in best]


def test_a_part_that_is_not_full_gets_no_graph_however_much_it_changes(index, folder):
    for _ in range(2):
        index.write(points(range(1, 251)), [])
    index.wait_for_graphs()
    assert not built(folder)


@pytest.mark.parametrize(
    ("step", "changed"), [("copy", [5]), ("optimize", [5]), ("load", [*range(10, 30)])]
)
def test_what_is_written_and_deleted_during_a_build_is_seen_at_once_and_stays(
    index, folder, after, step, changed
):
    def change():
        index.write(points([*changed, 1], state="new"), [2])
        index.write(points([2]), [1, 3])
        return held(index), held(index, NEW)

    during, expected = after(step, change), ([2, *FULL[3:]], changed)
    index.write(points(FULL), [])
    index.wait_for_graphs()
    assert during == [expected] == [(held(index), held(index, NEW))]
    assert len(built(folder)) == len([*folder.glob("*/")]) == 1
    index.close()
    assert reopened(folder, NEW) == changed


@pytest.mark.parametrize(("step", "changed"), [("copy", [5]), ("optimize", range(1, 20))])
def test_a_copy_that_may_be_torn_or_is_far_behind_is_not_used(index, folder, after, step, changed):
    def change():
        folders = {*folder.glob("*/")}
        index.write(points(changed), [])
        return folders

    during = after(step, change)
    index.write(points(FULL), [])
    index.wait_for_graphs()
    assert built(folder) and during[0].isdisjoint(folder.glob("*/"))


@pytest.mark.parametrize("step", ["copy", "load"])
def test_a_kill_during_a_build_loses_nothing_and_the_next_start_builds(
    index, folder, after, step, tmp_path
):
    killed = tmp_path / "killed"
    after(step, lambda: shutil.copytree(folder, killed))
    assert index.write(points(FULL), [], revision=4)
    index.wait_for_graphs()
    assert len([*killed.glob("*/")]) == 2
    assert reopened(killed) == [*FULL]
    assert len(built(killed)) == len([*killed.glob("*/")]) == 1


def test_a_change_over_keeps_the_revision(index, folder):
    assert index.write(points(FULL), [], revision=4)
    index.wait_for_graphs()
    index.close()
    assert built(folder) and index.exists() and index.revision() == 4


def test_a_part_that_has_changed_much_gets_a_new_graph(index, folder):
    index.write(points(FULL), [])
    index.wait_for_graphs()
    first = built(folder)
    index.write(points([1], state="new"), [])
    index.wait_for_graphs()
    assert built(folder) == first
    index.write(points(FULL, state="new"), [])
    index.wait_for_graphs()
    assert built(folder) - first and held(index, NEW) == [*FULL]


def test_a_reset_during_a_build_brings_no_point_back(index, folder, after):
    after("load", lambda: index.reset(SIZE))
    index.write(points(FULL), [])
    index.wait_for_graphs()
    assert held(index) == [] and not built(folder)


def test_a_build_that_fails_is_logged_and_the_index_goes_on(index, folder, after, caplog):
    [live] = folder.glob("*/")

    def spoil():
        [copy] = {*folder.glob("*/")} - {live}
        (copy / "edge_config.json").write_text("{")

    after("copy", spoil)
    index.write(points(FULL), [])
    until(lambda: "could not be built" in caplog.text and [*folder.glob("*/")] == [live])
    assert held(index) == [*FULL]


def test_a_closed_index_gives_no_empty_answer(index):
    index.close()
    with pytest.raises(Unavailable):
        index.nearest(X, EVERYTHING, 1)


def test_the_first_releases_single_shard_becomes_the_first_part(folder):
    engine = Engine(folder)
    engine.call("create", SIZE, {"labels": "keyword"}, 50_000, 55_000)
    engine.call("write", [tuple(point) for point in points(range(1, 401))], [])
    engine.call("close")
    engine.stop()
    with closing(EmbeddedIndex(folder)) as index:
        assert index.exists()
        index.write(points([350], state="new"), [])
        index.write(points([401], state="new"), [400])
    assert reopened(folder) == [*range(1, 400), 401]
    assert reopened(folder, NEW) == [350, 401]


def test_a_part_that_was_full_gets_its_graph_though_points_have_gone(index, folder, monkeypatch):
    monkeypatch.setattr(graphs, "QUIET_SECONDS", 600)
    index.write(points(FULL), [])
    index.write(points([301]), range(1, 50))
    index.close()
    monkeypatch.setattr(graphs, "QUIET_SECONDS", 0)
    assert index.exists()
    index.wait_for_graphs()
    assert len(built(folder)) == 1
