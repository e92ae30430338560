import math

import pytest

from codir import Gallery, InvalidInput, NotFound
from tests.pictures import OBJECTS, SCENES, encoded

PHOTOS = {
    "dog-chair": ("dog", "chair"),
    "cat-chair": ("cat", "chair"),
    "cat-table": ("cat", "dining table"),
    "cat-dog-chair": ("cat", "dog", "chair"),
    "person": ("person",),
}


@pytest.fixture(scope="module")
def album(tmp_path_factory, bundle):
    with Gallery.open(tmp_path_factory.mktemp("album"), bundle) as gallery:
        for id, objects in PHOTOS.items():
            gallery.put(id, encoded(*objects), {"objects": len(objects)})
        yield gallery


def ids(results):
    return [hit.id for hit in results.hits]


@pytest.mark.parametrize("method", ["calibrated", "paper"])
def test_a_swap_finds_the_same_scene_with_the_other_object(album, method):
    found = album.search(id="dog-chair", replace={"dog": "cat"}, method=method)
    assert ids(found) == ["cat-chair", "cat-table"]
    sides = found.query.labels, found.query.edited_labels
    before, after = ({x.label for x in side} for side in sides)
    assert (before - after, after - before, found.warnings) == ({"dog"}, {"cat"}, [])


def test_without_strict_the_edit_only_ranks(album):
    found = album.search(id="dog-chair", replace=[("Dog", "CAT")], strict=False)
    assert (ids(found)[0], len(found.hits)) == ("cat-chair", 4)


def test_the_query_image_is_left_out_whether_sent_or_named(album):
    by_id = album.search(id="dog-chair")
    assert "dog-chair" not in ids(by_id)
    assert album.search(encoded("dog", "chair")) == by_id


def test_labels_alone_make_a_query_and_filters_leave_it_as_it_is(album):
    assert ids(album.search(add=["cat", "dining_table"])) == ["cat-table"]
    plain = {hit.id: hit.score for hit in album.search(id="person").hits}
    found = album.search(id="person", must="cat", exclude="dining-table", where="objects<3")
    assert [(hit.id, hit.score) for hit in found.hits] == [
        ("cat-chair", pytest.approx(plain["cat-chair"], abs=1e-6))
    ]


def test_min_score_cuts_the_ranking(album):
    hits = album.search(id="dog-chair").hits
    assert album.search(id="dog-chair", min_score=hits[1].score).hits == hits[:2]


@pytest.mark.parametrize(
    ("asked", "warning"),
    [
        ({"replace": {"bird": "cat"}}, "does not seem to show 'bird'"),
        ({"replace": {"dog": "bird"}}, "No image shows 'bird'. With strict=false"),
        ({"add": "person", "must": "cat"}, "No other image shows 'cat' and 'person'"),
        ({"where": "albun:x"}, "No image has the metadata key 'albun'"),
    ],
)
def test_a_search_that_may_disappoint_says_why(album, asked, warning):
    assert warning in " ".join(album.search(id="dog-chair", **asked).warnings)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"id": None}, "nothing to search for"),
        ({"image": b"x"}, "not both"),
        ({"must": "dgo"}, "nearest are: dog"),
        ({"replace": "dog"}, "with its replacement"),
        ({"limit": 0}, "limit must be from 1 to 1,000"),
        ({"offset": 10**9}, "offset must be"),
        ({"context": math.nan}, "context must be"),
        ({"min_score": math.nan}, "min_score must be"),
        ({"like": "person", "unlike": "person"}, "both liked and unliked"),
        ({"like": map(str, range(21))}, "20 examples"),
        ({"keep": "dog", "remove": "dogs"}, "both kept and removed"),
        ({"add": ["dog"] * 101}, "100 edits"),
        ({"order": "added"}, "order"),
    ],
)
def test_a_wrong_parameter_is_named(album, asked, cause):
    with pytest.raises(InvalidInput, match=cause):
        album.search(**{"id": "person"} | asked)


@pytest.mark.parametrize("parameter", ["id", "like", "unlike"])
def test_an_unknown_id_is_not_found(album, parameter):
    with pytest.raises(NotFound, match="nobody"):
        album.search(**{parameter: "nobody"})


def test_pages_have_no_repeats_or_gaps_and_paper_says_where_it_ends(gallery):
    assert "is empty" in gallery.search(add="dog").warnings[0]
    kinds = [(name, scene) for name in OBJECTS for scene in SCENES]
    gallery.add(encoded(x, scene=scene, seed=n) for x, scene in kinds for n in range(12))
    for n in range(30):
        gallery.put(f"tie-{n}", encoded("dog"))
    for method, reach in ("calibrated", 246), ("paper", 200):
        asked = {"image": encoded("dog", seed=99), "method": method}
        whole = gallery.search(**asked, limit=1000)
        pages = [gallery.search(**asked, limit=35, offset=at) for at in range(0, 250, 35)]
        assert [id for page in pages for id in ids(page)] == ids(whole)
        assert len({*ids(whole)}) == reach
    assert "only the 200 nearest" in pages[-1].warnings[0]


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        ({"replace": {"bird": "cat"}}, [("not_shown", ["bird"])]),
        ({"remove": "bird"}, []),
        (
            {"add": "cat", "exclude": "animal", "strict": False},
            [("conflict", ["cat", "animal"]), ("far", [])],
        ),
        ({"add": "cat", "remove": "animal"}, []),
        ({"where": "objects:9"}, [("no_match", [])]),
    ],
)
def test_each_warning_has_a_code_for_clients_with_words_of_their_own(album, asked, told):
    found = album.search(id="dog-chair", **asked)
    assert [(x.code, x.labels) for x in found.notices] == told
    for warning, (_, labels) in zip(found.warnings, told, strict=True):
        assert all(f"'{label}'" in warning for label in labels)


def test_no_hit_contradicts_its_filter_though_it_changes_meanwhile(gallery, monkeypatch):
    index = gallery.core.index()

    def overtaken(ask):
        def asked(*arguments, **options):
            answer = ask(*arguments, **options)
            gallery.update("a", {"private": True})
            return answer

        return asked

    for name in "nearest", "page":
        monkeypatch.setattr(index, name, overtaken(getattr(index, name)))
    gallery.put("b", encoded("dog"), {"private": False})
    for find in (
        lambda: gallery.search(add="dog", where="private:false").hits,
        lambda: gallery.images(where="private:false").images,
    ):
        gallery.put("a", encoded("dog", seed=1), {"private": False})
        assert [image.id for image in find()] == ["b"]
