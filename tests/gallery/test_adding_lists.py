import pytest

from codir import InvalidInput, Upload
from codir.errors import TooLarge
from codir.gallery import editing
from tests.pictures import encoded

FILES = [Upload("dog.png", encoded("dog")), Upload("cat.png", encoded("cat"))]


def add(gallery, files, metadata=None, ids=None):
    return editing.add(gallery.core, files, metadata, ids).results


def test_each_file_gets_its_own_metadata_and_a_bad_one_keeps_its_place(gallery):
    files = iter([FILES[0], b"no image", FILES[1], encoded("chair")])
    dog, bad, cat, chair = add(gallery, files, [{"n": 1}, {"n": 2}, {"n": 3}, None])
    assert bad.status == "failed"
    assert [gallery.get(x.id).metadata for x in (dog, cat, chair)] == [{"n": 1}, {"n": 3}, {}]


def test_files_are_stored_under_the_callers_ids_even_if_their_bytes_are_equal(gallery):
    results = add(gallery, [FILES[0], b"no image", FILES[0]], {"shop": "x"}, ["a", "b", "c"])
    assert [(x.id, x.status) for x in results] == [("a", "added"), ("b", "failed"), ("c", "added")]
    assert {x.id: x.metadata for x in gallery.images().images} == {x: {"shop": "x"} for x in "ac"}


@pytest.mark.parametrize("metadata", [None, {}, {"b": 2}])
def test_a_file_with_an_id_is_stored_as_put_would_store_it(gallery, metadata):
    for id in "by-put", "by-add":
        gallery.put(id, FILES[0], {"a": 1})
    expected = gallery.put("by-put", FILES[1], metadata).model_dump_json()
    statuses = [add(gallery, FILES[1], [metadata], ["by-add"])[0].status for _ in range(2)]
    assert statuses == ["updated", "unchanged"]
    assert gallery.get("by-add").model_dump_json().replace("by-add", "by-put") == expected


@pytest.mark.parametrize(
    ("metadata", "ids", "error", "cause"),
    [
        ([{}], None, InvalidInput, "`metadata`, 1, is not that of the files, 2"),
        ([], None, InvalidInput, "`metadata`, 0, is not"),
        (None, ["a", "b", "c"], InvalidInput, "`ids`, 3, is not"),
        (None, [], InvalidInput, "`ids`, 0, is not"),
        (None, "ab", InvalidInput, "must be a list"),
        (None, ["a", "a"], InvalidInput, "'a' more than once"),
        (None, ["a", "../b"], InvalidInput, "cannot be an id"),
        (None, ["a", ["b"]], InvalidInput, "cannot be an id"),
        ([{}, "text"], None, InvalidInput, "Entry 2 of `metadata`"),
        ([{}, {"a": "x" * 10**6}], None, TooLarge, "Entry 2 of `metadata`"),
    ],
)
def test_a_wrong_list_is_refused_and_changes_nothing(gallery, metadata, ids, error, cause):
    with pytest.raises(error, match=cause):
        add(gallery, FILES, metadata, ids)
    assert gallery.images().total == 0
