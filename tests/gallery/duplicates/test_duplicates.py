from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from codir import Gallery
from codir.gallery.duplicates import finding
from codir.gallery.duplicates.groups import components
from tests import look_alikes
from tests.pictures import encoded, picture, textured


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


def saved(image, path, taken=None, quality=90):
    exif = Image.Exif()
    if taken:
        exif.get_ifd(0x8769)[36867] = taken
    path.parent.mkdir(exist_ok=True)
    image.save(path, exif=exif, quality=quality)
    return path


def named(gallery):
    return sorted(sorted(x.name for x in group.images) for group in gallery.duplicates().groups)


@pytest.fixture
def gallery(tmp_path, look_bundle):
    with Gallery.open(tmp_path / "data", look_bundle) as gallery:
        yield gallery


@pytest.mark.parametrize("draw", [look_alikes.screenshot, look_alikes.night_sky])
def test_look_alikes_stay_apart_and_each_keeps_its_own_copy(gallery, tmp_path, draw):
    one, other = (draw(0, number, changed=1) for number in (0, 1))
    saved(one, tmp_path / "in/one.jpg")
    saved(other, tmp_path / "in/other.jpg")
    saved(one.reduce(2), tmp_path / "in/copy.jpg")
    gallery.index(tmp_path / "in")
    assert named(gallery) == [["copy.jpg", "one.jpg"]]


def test_a_document_that_cannot_be_read_closely_is_not_grouped(gallery, tmp_path):
    page = look_alikes.invoice(0, 0)
    saved(page, tmp_path / "in/page.jpg")
    saved(page.reduce(4), tmp_path / "in/illegible.jpg")
    gallery.index(tmp_path / "in")
    gallery.add(saved(page, tmp_path / "upload.jpg", quality=70))
    assert named(gallery) == []


def test_frames_of_a_burst_stay_apart_even_through_a_copy_without_a_date(gallery, tmp_path):
    saved(textured(0), tmp_path / "in/first.jpg", "2024:05:01 12:00:00", 95)
    saved(textured(0), tmp_path / "in/second.jpg", "2024:05:01 12:00:01")
    gallery.index(tmp_path / "in")
    assert named(gallery) == []
    gallery.add(saved(textured(0), tmp_path / "sent.jpg", quality=70))
    assert named(gallery) == [["first.jpg", "sent.jpg"]]


def test_a_file_within_reach_ranks_above_one_that_is_away_and_an_upload(gallery, tmp_path):
    photo = textured(0, (1600, 1200))
    gallery.add(saved(photo, tmp_path / "upload.jpg"))
    away = saved(photo.reduce(2), tmp_path / "in/away.jpg")
    saved(photo.reduce(4), tmp_path / "in/small.jpg")
    gallery.index(tmp_path / "in")

    def shown():
        (group,) = gallery.duplicates().groups
        return [(x.name, x.kept, x.kept_width, x.kept_height) for x in group.images]

    small, upload = ("small.jpg", "file", 400, 300), ("upload.jpg", "preview", 512, 384)
    assert shown() == [("away.jpg", "file", 800, 600), small, upload]
    away.unlink()
    assert shown() == [small, ("away.jpg", "away", 512, 384), upload]


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), max_size=14))
def test_groups_are_the_connected_components_of_the_pairs(pairs):
    expected = []
    for pair in map(set, pairs):
        joined = pair.union(*(x for x in expected if x & pair))
        expected = [x for x in expected if not x & pair] + [joined]
    assert sorted(components(pairs)) == sorted(map(sorted, expected))
