"""One contract for both adapters. Set CODIR_TEST_QDRANT_URL to run it on a real server too."""

import os
import uuid
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest
from qdrant_client import QdrantClient

from codir.settings import Settings
from codir.store import metadata
from codir.store.index import filters
from codir.store.index.embedded import EmbeddedIndex
from codir.store.index.filters import EVERYTHING
from codir.store.index.interface import Point
from codir.store.index.matching import matches
from codir.store.index.ranking import ranked
from codir.store.index.server import ServerIndex
from codir.store.records.record import Source
from tests.store.index.stand_in import StandIn
from tests.store.made import SIZE, record

X = [1.0, 0.0, 0.0, 0.0]


@pytest.fixture(scope="module", params=["embedded", "stand-in", "server"])
def adapter(request, tmp_path_factory):
    with ExitStack() as stack:
        name = uuid.uuid4().hex
        if request.param == "embedded":
            index = EmbeddedIndex(tmp_path_factory.mktemp("embedded") / "index")
        elif request.param == "stand-in":
            stand_in = StandIn()
            stack.callback(stand_in.stop)
            index = ServerIndex(Settings(qdrant_url=stand_in.url), name)
        elif url := os.environ.get("CODIR_TEST_QDRANT_URL"):
            key = os.environ.get("CODIR_TEST_QDRANT_API_KEY")
            index = ServerIndex(Settings(qdrant_url=url, qdrant_api_key=key), name)
            stack.callback(QdrantClient(url, api_key=key).delete_collection, f"codir-{name}")
        else:
            pytest.skip("CODIR_TEST_QDRANT_URL names no server")
        stack.enter_context(closing(index))
        assert not index.exists()
        index.reset(SIZE)
        assert index.exists()
        yield index


@pytest.fixture
def index(adapter):
    adapter.write([], adapter.page(EVERYTHING, 0, 1000))
    return adapter


def fill(index, *records):
    numbered = [Point.of(item)._replace(number=n) for n, item in enumerate(records, 1)]
    index.write(numbered, [])


def test_nearest_ranks_by_dot_product(index):
    fill(index, record("a", [0.5, 0, 0, 0]), record("b", [2, 9, 0, 0]), record("c", [-1, 0, 0, 0]))
    found = index.nearest(X, EVERYTHING, 2)
    assert [match.number for match in found] == [2, 1]
    assert [match.score for match in found] == pytest.approx([2, 0.5], rel=1e-4)


def test_a_write_replaces_a_point_whole_and_deleting_twice_is_harmless(index):
    fill(index, record("a", labels=["dog"], album="old"), record("b"))
    index.write([Point.of(record("a", labels=["cat"], number=1))], [2])
    index.write([], [2, 77])
    assert index.page(EVERYTHING, 0, 10) == [1]
    assert index.count(filters.build(["cat"], [], [], bool)[0]) == 1
    assert index.count(filters.build([], [], ["album:old"], bool)[0]) == 0


def test_reset_leaves_no_points(index):
    fill(index, record("a"))
    index.reset(SIZE)
    assert index.count(EVERYTHING) == 0


def test_pages_rise_from_the_given_number_even_if_it_is_gone(index):
    fill(index, *map(record, range(6)))
    index.write([], [3])
    assert index.page(EVERYTHING, 3, 2) == [4, 5]


def test_label_filters_and_left_out_points(index):
    fill(index, *(record(0, labels=x) for x in (["dog"], ["dog", "cat"], ["cat"], [], ["dog"])))
    assert index.page(filters.build(["dog", "cat"], [], [], bool)[0], 0, 9) == [2]
    assert index.page(filters.build([], ["dog", "cat"], [], bool)[0], 0, 9) == [4]
    dogs_alone = filters.without(filters.build(["dog"], ["cat"], [], bool)[0], [1])
    assert [match.number for match in index.nearest(X, dogs_alone, 9)] == [5]


ALBUM = {
    1: {"album": "trips", "year": 2020, "stars": 4.5, "seen": True, "at": "2020-06-01T23:30:00"},
    2: {"album": ["trips", "pets"], "year": "2020", "stars": 1, "at": "2020-06-02"},
    3: {"album": "Caf\u0065\u0301: a>b", "year": 2021.0, "seen": 1, "at": "2019-12-31T10:00:00"},
    4: {"zip": "01234", "serial": 2**63 + 1, "folder": "2020/trips", "sizes": [1, 100]},
    5: {"zip": 1234, "serial": 2**63, "folder": "2020s", "at": "2020-06-02T01:00:00+02:00"},
}
WHERE = {
    ("album:trips",): [1, 2],
    ("album!=trips",): [3, 4, 5],
    ("album:pets", "album:Caf\u00e9: a>b"): [2, 3],
    ("album:trips", "album!=pets"): [1],
    ("album:trips", "stars>2"): [1],
    ("year:2020",): [1, 2],
    ("year:2021",): [3],
    ("year >= 2020", "year<2021"): [1, 2],
    ("stars:4.50",): [1],
    ("stars<=1",): [2],
    ("stars>100",): [],
    ("seen:true",): [1],
    ("seen:1",): [3],
    ("zip:1234",): [5],
    ("zip:01234",): [4, 5],
    (f"serial:{2**63 + 1}",): [4],
    ("sizes>50",): [4],
    ("folder:2020",): [4],
    ("at:2020-06-01",): [1],
    ("at<=2020-06-01",): [1, 3, 5],
    ("at>2020-06-01",): [2],
    ("at>=2020-06-01T23:30:00",): [1, 2],
    ("at<2020",): [3],
    ("at<=2020-06", "at>2019"): [1, 2, 5],
    ("album~TRIPS",): [1, 2],
    ("album~pets trips",): [2],
    ("album~pets", "album ~ trips"): [2],
    ("album~cafe b",): [3],
    ("album~trip",): [],
    ("album~",): [],
    ("folder~trips",): [4],
    ("folder~2020",): [4, 5],
    ("year~2020",): [1, 2],
    ("sizes~100",): [4],
    ("at~2020-06",): [1, 2, 5],
    ("never-seen~trips",): [],
    ("never-seen:1",): [],
    ("never-seen>2020",): [],
    ("never-seen!=1",): [1, 2, 3, 4, 5],
}


def test_where_filters_work_on_any_key_without_an_index_of_its_own(index):
    fill(index, *(record(number, **values) for number, values in ALBUM.items()))
    in_use = {field for values in ALBUM.values() for field in metadata.fields(values)}.__contains__
    selections = {where: filters.build([], [], where, in_use)[0] for where in WHERE}
    assert {where: index.page(selections[where], 0, 9) for where in WHERE} == WHERE
    assert all(index.count(selections[where]) == len(WHERE[where]) for where in WHERE)
    records = [record(n, number=n, **values) for n, values in ALBUM.items()]
    assert {x: [r.number for r in records if matches(selections[x], r)] for x in WHERE} == WHERE


def selected(index, selection, records):
    """The numbers that the index gives, in each way of asking, and that `matches` agrees with."""
    numbers = index.page(selection, 0, 99)
    assert numbers == [x.number for x in records if matches(selection, x)]
    assert numbers == sorted(match.number for match in index.nearest(X, selection, 99))
    assert index.count(selection) == len(numbers)
    return numbers


COPY = Source("/photos/Harbour/Ferry_Oslo.CR3", 1, 1, 1, "Harbour")
DESCRIBED = [
    record("Anna_Berg-2019", number=1, labels=["dog"]),
    record("IMG_1234", number=2, title="Anna's boat", caption="Berg am See", keywords=["Zoë", 7]),
    replace(record("DSC5678", number=3, album="Anna Berg"), sources=(COPY,)),
    record("東京タワーの夜景", number=4, caption="Ελλάδα, हिन्दी 🎂 at St.Paul, as a JPG"),
]
MENTIONS = {
    "anna berg": [1, 2],
    "Anna_Berg-2019.jpg": [1],
    "Anna_Berg-2019.png": [],
    "IMG_1234": [2],
    "1234 zoe boat see 7": [2],
    "anna nobody": [],
    "5678 oslo": [3],
    "ferry_oslo.cr3": [3],
    "harbour": [],
    "cr3": [],
    "*.cr3": [],
    "jpg": [4],
    "st.paul": [4],
    "東京 ΕΛΛΑΔΑ हिन्दी 🎂": [4],
    "हिन": [],
    "title~anna": [],
}


def test_words_are_found_across_title_caption_keywords_and_file_names(index):
    fill(index, *DESCRIBED)
    found = {x: selected(index, filters.mentioning(EVERYTHING, x), DESCRIBED) for x in MENTIONS}
    assert found == MENTIONS
    dogs, _ = filters.build(["dog"], [], [], bool)
    assert selected(index, filters.mentioning(dogs, "anna"), DESCRIBED) == [1]
    assert filters.mentioning(dogs, " ?! ") is None


def test_a_keys_words_are_its_own(index):
    fill(index, *DESCRIBED)
    expected = {"title~anna": [2], "caption~anna": [], "album~anna": [3], "folder~harbour": [3]}
    selections = {where: filters.build([], [], [where], bool)[0] for where in expected}
    assert {x: selected(index, selections[x], DESCRIBED) for x in expected} == expected


def test_words_that_an_image_has_lost_no_longer_find_it(index):
    fill(index, record("old", caption="first"))
    fill(index, record("new", caption="second"))
    counts = [
        index.count(filters.mentioning(EVERYTHING, x)) for x in ("old", "first", "new second")
    ]
    assert counts == [0, 0, 1]


def test_the_most_metadata_allowed_fits(index):
    key, prose = "\U00020000" * 64, "".join(chr(0x4E00 + n) for n in range(5300))
    largest = [{"folder": "x" * 16_000 + "/x" * 99}, {key: [*range(1000)]}, {key: prose}]
    fill(index, *(record(0, **metadata.checked(values)) for values in largest))
    assert index.count(EVERYTHING) == 3
    assert index.page(filters.build([], [], [f"{key}~{prose[-50:]}"], bool)[0], 0, 9) == [3]
    assert index.count(filters.mentioning(EVERYTHING, " ".join(map(str, range(2000))))) == 0


def test_a_small_collection_is_searched_exactly(index):
    """Differences that 8-bit vectors would round away."""
    scores = 0.5 + np.random.default_rng(0).permutation(300) * 1e-4
    fill(index, *(record(0, [score, -1, 1, 0]) for score in scores))
    best = [match.number for match in index.nearest(X, EVERYTHING, 5)]
    assert best == (np.argsort(-scores)[:5] + 1).tolist()


def test_the_ranking_is_the_same_however_deep_it_is_read_ties_included(index):
    scores = np.random.default_rng(0).choice([0.125, 0.25, 0.5, 1], 400, p=[0.3, 0.55, 0.1, 0.05])
    fill(index, *(record(0, [score, 0, 0, 0]) for score in scores))
    expected = (np.argsort(-scores, kind="stable") + 1).tolist()
    for count in (1, 30, 100, 399, 500):
        ranking = [match.number for match in ranked(index, X, EVERYTHING, count)]
        assert ranking[:count] == expected[:count]


def test_the_revision_is_kept_and_is_no_image(index):
    points = [Point.of(record(n, labels=["dog"], odd=n % 2, number=n)) for n in range(1, 301)]
    assert index.write(points, [], last_entry=1, revision=7)
    assert (index.revision(), index.count(EVERYTHING), index.page(EVERYTHING, 0, 1)) == (
        7,
        300,
        [1],
    )
    assert len(index.nearest(X, EVERYTHING, 400)) == 300
    assert index.label_counts(filters.build([], [], ["odd:1"], bool)[0]) == {"dog": 150}
