import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from codir.gallery.batches import advance, in_order


@given(st.integers(0, 60), st.integers(1, 3), st.integers(1, 8))
def test_every_result_comes_in_order_and_no_batch_is_too_large(total, threads, size):
    found = [*in_order(lambda batch: [(x, len(batch)) for x in batch], range(total), threads, size)]
    assert [item for item, _ in found] == [*range(total)]
    assert all(length <= size for _, length in found)


def test_a_few_items_are_spread_over_the_threads_and_wait_for_no_more():
    assert [*in_order(lambda batch: ["".join(batch)], "abcd", 2, 16)] == ["ab", "cd"]


def test_an_endless_source_is_read_only_a_little_ahead():
    source = count()
    with closing(in_order(list, source, 2, 16)) as results:
        assert [next(results) for _ in range(1000)][-1] == 999
    assert next(source) <= 1000 + 512


def test_a_newcomer_to_a_shared_pool_is_next_however_long_another_callers_queue_is():
    done, started, go = [], threading.Event(), threading.Event()

    def work(batch):
        started.set()
        assert go.wait(30)
        done.extend(batch)
        return batch

    with ThreadPoolExecutor(1) as shared, ThreadPoolExecutor(1) as indexer:
        results = in_order(lambda batch: shared.submit(work, batch).result(), range(100), 1, 1)
        run = indexer.submit(list, results)
        assert started.wait(30)
        shared.submit(work, ["newcomer"])
        go.set()
        assert len(run.result()) == 100
    assert done[:3] == [0, "newcomer", 1]


def test_a_stage_gets_its_own_items_together_and_the_others_keep_their_places():
    assert advance([1, "failed", 2], int, lambda both: [sum(both)] * 2) == [3, "failed", 3]
