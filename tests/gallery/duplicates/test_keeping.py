import pytest

from codir import InvalidInput, NotFound
from tests.gallery.shoots import at, lay_out, photo
from tests.runtime.imaging.files import subject, xmp


@pytest.fixture
def copies(gallery, tmp_path):
    rated = photo(1, quality=40, xmp=xmp('xmp:Rating="4"', subject("sea")))
    gallery.index(lay_out(tmp_path, {"best.jpg": photo(1), "old/small.jpg": rated}))
    best, small = at(gallery, tmp_path / "best.jpg"), at(gallery, tmp_path / "old/small.jpg")
    gallery.update(best.id, {"title": "own", "keywords": ["boat"]})
    gallery.update(small.id, {"title": "other", "caption": "typed"})
    gallery.mark(best.id, {"cat": False})
    gallery.mark(small.id, {"cat": True, "dog": True})
    return best.id, small.id


def test_the_kept_copy_gains_what_it_lacks_and_the_others_can_come_back(gallery, copies, tmp_path):
    best, small = copies
    before = gallery.get(small)
    kept = gallery.keep(best, remove=small, deletion="mine")
    assert kept.marks == {"cat": False, "dog": True}
    gained = {"caption": "typed", "keywords": ["boat", "sea"], "rating": 4}
    assert kept.metadata == {"title": "own", "folder": tmp_path.name} | gained
    assert (gallery.index(tmp_path).ignored, gallery.images().images) == (1, [kept])
    gallery.trash.restore(deletion="mine")
    assert gallery.get(small) == before


def test_another_copys_title_does_not_overwrite_the_kept_ones_sidecar(gallery, tmp_path):
    files = {
        "a.jpg": photo(1),
        "a.jpg.xmp": xmp('dc:title="theirs"'),
        "b.jpg": photo(1, quality=40),
    }
    gallery.index(lay_out(tmp_path, files))
    kept, other = (at(gallery, tmp_path / name).id for name in ("a.jpg", "b.jpg"))
    gallery.update(other, {"title": "mine"})
    found = gallery.keep(kept, remove=other)
    assert (found.metadata["title"], found.conflicts) == ("mine", {"title": "theirs"})


def test_a_slip_removes_nothing(gallery, copies):
    best, small = copies
    for remove in [], [small, best], [small, "nobody"]:
        with pytest.raises((InvalidInput, NotFound)):
            gallery.keep(best, remove=remove)
    assert gallery.images().total == 2
