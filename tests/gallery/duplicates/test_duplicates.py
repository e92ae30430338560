from io import BytesIO

from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from codir import Gallery
from codir.gallery.duplicates import finding
from codir.gallery.duplicates.groups import components
from tests.pictures import encoded, picture


def copy(image, side, box=None):
    image.resize((side, side), box=box).save(file := BytesIO(), "JPEG", quality=80)
    return file.getvalue()


def grouped(gallery, **page):
    return [[x.id for x in group.images] for group in gallery.duplicates(**page).groups]


def test_copies_are_grouped_and_the_groups_follow_the_collection(
    tmp_path, look_bundle, monkeypatch
):
    dog, cat = picture("dog", "chair"), picture("cat", "person", scene="snow")
    with Gallery.open(tmp_path, look_bundle) as gallery:
        gallery.put("cat", copy(cat, 200))
        gallery.put("cat-small", copy(cat, 120))
        gallery.put("dog-small", copy(dog, 120))
        gallery.put("dog", copy(dog, 300))
        gallery.put("dog-cropped", copy(dog, 200, (3, 2, 93, 92)))
        gallery.put("dog-moved", encoded("dog", "chair", seed=1))
        assert grouped(gallery) == [["dog", "dog-cropped", "dog-small"], ["cat", "cat-small"]]
        first = gallery.duplicates(limit=1)
        assert first.ready and grouped(gallery, cursor=first.next) == [["cat", "cat-small"]]

        gallery.delete("dog")
        gallery.put("cat-small", copy(picture("bird"), 120))
        assert grouped(gallery) == [["dog-cropped", "dog-small"]]

    compared, copies = [], finding.CopyFinder._copies
    watched = lambda finder, record: compared.append(record.id) or copies(finder, record)  # noqa: E731
    monkeypatch.setattr(finding.CopyFinder, "_copies", watched)
    with Gallery.open(tmp_path) as gallery:
        gallery.put("cat-again", copy(cat, 150))
        assert ["cat", "cat-again"] in grouped(gallery)
    assert compared == ["cat-again"]


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), min_size=1, max_size=14))
def test_groups_are_the_connected_components_of_the_pairs(pairs):
    graph = coo_array(([1] * len(pairs), tuple(zip(*pairs, strict=True))), shape=(15, 15))
    _, group_of = connected_components(graph, directed=False)
    linked = sorted({x for pair in pairs for x in pair})
    expected = {tuple(y for y in linked if group_of[y] == group_of[x]) for x in linked}
    assert sorted(map(tuple, components(pairs))) == sorted(expected)
