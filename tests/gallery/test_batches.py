import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codir.gallery.batches import advance, in_order


@pytest.fixture(scope="module")
def pool():
    with ThreadPoolExecutor(2) as pool:
        yield pool


@given(st.integers(0, 60), st.integers(1, 3), st.integers(1, 8))
def test_every_item_comes_back_in_order_and_no_batch_is_too_large(pool, total, threads, size):
    def work(batch):
        return [(-x, len(batch)) for x in batch]

    found = [*in_order(work, range(total), pool, threads, size)]
    assert [(item, result) for item, (result, _) in found] == [(x, -x) for x in range(total)]
    assert all(length <= size for _, (_, length) in found)


def test_a_few_items_are_spread_over_the_threads_and_wait_for_no_more(pool):
    found = in_order(lambda batch: [batch] * len(batch), "abcd", pool, 2, 16)
    assert dict(found) == {"a": [*"ab"], "b": [*"ab"], "c": [*"cd"], "d": [*"cd"]}


def test_an_endless_source_is_read_only_a_little_ahead(pool):
    source = count()
    with closing(in_order(list, source, pool, 2, 16)) as results:
        assert [next(results) for _ in range(1000)][-1] == (999, 999)
    assert next(source) <= 1000 + 512


def test_a_newcomer_is_next_however_long_another_callers_queue_is():
    done, started, go = [], threading.Event(), threading.Event()

    def work(batch):
        started.set()
        assert go.wait(30)
        done.extend(batch)
        return batch

    with ThreadPoolExecutor(1) as shared, ThreadPoolExecutor(1) as indexer:
        run = indexer.submit(list, in_order(work, range(100), shared, 1, 1))
        assert started.wait(30)
        shared.submit(work, ["newcomer"])
        go.set()
        assert len(run.result()) == 100
    assert done[:3] == [0, "newcomer", 1]


def test_a_stage_gets_its_own_items_together_and_the_others_keep_their_places():
    assert advance([1, "failed", 2], int, lambda both: [sum(both)] * 2) == [3, "failed", 3]
