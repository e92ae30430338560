"""What only the embedded index does: the quantised scan, flushes, and its child process."""

import threading
from contextlib import closing

import numpy as np
import psutil
import pytest

from codir.errors import Unavailable
from codir.store.index import edge_worker, filters
from codir.store.index.edge_process import EdgeProcess
from codir.store.index.embedded import FLUSH_EVERY, EmbeddedIndex
from codir.store.index.filters import EVERYTHING
from codir.store.index.interface import PAYLOAD_INDEXES, Point
from tests.serving import until

SIZE = 64
VECTORS = (np.random.default_rng(0).standard_normal((3000, SIZE)) / 8).astype("f4")
QUERIES = np.random.default_rng(1).standard_normal((10, SIZE)) / 8
X = QUERIES[0].tolist()


def labels_of(number):
    return [label for label, has in [("rare", number % 10 == 0), ("usual", number % 50)] if has]


def points(numbers, label="old"):
    return [Point(n, VECTORS[n % len(VECTORS)], {"labels": [label]}) for n in numbers]


def labelled(index, label):
    return index.page(filters.build([label], [], [], bool)[0], 0, 10_000)


@pytest.fixture
def index(tmp_path):
    with closing(EmbeddedIndex(tmp_path / "index")) as index:
        index.reset(SIZE)
        yield index


@pytest.fixture
def worker(index):
    return max(psutil.Process().children(), key=psutil.Process.create_time)


@pytest.fixture(scope="module")
def shard(tmp_path_factory):
    """In this process, so that a test can have it searched as a large one is."""
    shard = edge_worker.Shard(str(tmp_path_factory.mktemp("shard")))
    shard.create(SIZE, PAYLOAD_INDEXES)
    shard.write([(n, x.tobytes(), {"labels": labels_of(n)}) for n, x in enumerate(VECTORS)], [])
    with closing(shard):
        yield shard


def recall(shard, must=(), exclude=()):
    """The share of the true ten best that is found. Every hit must be allowed and scored right."""
    shown = [{*labels_of(number)} for number in range(len(VECTORS))]
    allowed = np.array([x >= {*must} and x.isdisjoint(exclude) for x in shown])
    selection, right = filters.build(must, exclude, [], bool)[0], 0
    for query in QUERIES:
        scores = np.where(allowed, VECTORS @ query, -np.inf)
        hits = dict(shard.nearest(query.tolist(), selection, 10))
        assert [*hits.values()] == pytest.approx(sorted(scores[[*hits]])[::-1], abs=1e-4)
        right += len(hits.keys() & {*np.argsort(-scores)[:10]})
    return right / (10 * len(QUERIES))


@pytest.mark.parametrize(
    ("must", "exclude"), [([], []), (["usual"], ["rare"]), ([], ["rare"]), ([], ["usual"])]
)
def test_the_quantised_scan_finds_the_best_under_any_filter(shard, monkeypatch, must, exclude):
    monkeypatch.setattr(edge_worker, "EXACT_BELOW", 0)
    monkeypatch.setattr(edge_worker, "EXTRA_CANDIDATES", 100)
    assert recall(shard, must, exclude) == 1


def test_only_a_large_shard_depends_on_its_quantised_vectors(shard, monkeypatch):
    monkeypatch.setattr(edge_worker, "EXTRA_CANDIDATES", -10)  # No more candidates than hits.
    assert recall(shard) == 1
    monkeypatch.setattr(edge_worker, "EXACT_BELOW", len(VECTORS))
    assert recall(shard) < 0.9


def test_indexes_share_one_process_and_outlive_each_others_failures(tmp_path):
    process, before = EdgeProcess(), {*psutil.Process().children()}
    a, b = (EmbeddedIndex(tmp_path / name, process) for name in "ab")
    with closing(a), closing(b):
        for first, index in (1, a), (1001, b):
            index.reset(SIZE)
            assert index.write(points(range(first, first + 300)), [], revision=first)
        assert len({*psutil.Process().children()} - before) == 1
        assert [index.page(EVERYTHING, 0, 1) for index in (a, b)] == [[1], [1001]]
        a.reset(SIZE)
        assert (a.count(EVERYTHING), b.count(EVERYTHING)) == (0, 300)

        b.write(points([2000]), [], last_entry=7)
        a.write([Point(1, VECTORS[0][:-1], {})], [])
        with pytest.raises(Unavailable, match="its process ended"):  # The cause is not b's to know.
            b.count(EVERYTHING)
        assert b.exists() and (b.revision(), b.seen) == (1001, 0)
        with pytest.raises(Unavailable):
            a.count(EVERYTHING)
        assert b.count(EVERYTHING) >= 300
    assert {*psutil.Process().children()} == before


def test_a_kill_keeps_the_last_flush_and_later_writes_can_be_replayed(index, worker):
    assert index.write(points(range(1, 301)), [], revision=4)
    for _ in range(3):
        assert not index.write(points([1, 301], "lost"), [2], last_entry=9)
    assert labelled(index, "lost") == [1, 301]
    worker.kill()
    with pytest.raises(Unavailable):
        index.count(EVERYTHING)
    assert index.exists() and (index.revision(), index.seen) == (4, 0)
    index.write(points([1, 301], "new"), [2])
    assert labelled(index, "old") == [*range(3, 301)]
    assert (labelled(index, "new"), labelled(index, "lost")) == ([1, 301], [])
    assert index.label_counts(EVERYTHING) == {"old": 298, "new": 2}


def test_a_write_that_fails_in_the_worker_fails_the_next_call_and_counts_as_not_applied(index):
    index.write([Point(1, VECTORS[0][:-1], {})], [], last_entry=5)
    with pytest.raises(Unavailable, match="dimension"):
        index.nearest(X, EVERYTHING, 1)
    assert index.exists() and index.seen == 0


def test_a_large_index_is_flushed_less_often(index):
    assert index.write(points(range(60 * FLUSH_EVERY)), [])
    assert [index.write(points(range(FLUSH_EVERY)), []) for _ in range(2)] == [False, True]


def test_a_thread_that_searches_in_a_loop_lets_a_waiting_write_in(index, worker):
    hits = []
    searches = threading.Thread(
        target=lambda: hits.extend(len(index.nearest(X, EVERYTHING, 1)) for _ in range(3))
    )
    write = threading.Thread(target=index.write, args=(points([1]), []))
    worker.suspend()
    try:
        searches.start()
        until(lambda: index._process._lock.locked() and not index._process._next_in_line.locked())
        write.start()
        until(index._process._next_in_line.locked)
    finally:
        worker.resume()
    searches.join()
    write.join()
    assert hits == [0, 1, 1]


def test_a_closed_index_gives_no_empty_answer(index, worker):
    index.close()
    assert not worker.is_running()
    with pytest.raises(Unavailable):
        index.nearest(X, EVERYTHING, 1)
