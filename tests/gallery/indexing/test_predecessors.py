"""A user's work belongs to a picture, and not to a path or to bytes."""

import os
import shutil

import pytest
from PIL import Image

from codir.gallery import analysis, identity
from tests.gallery.shoots import (
    NO_WORK,
    NOON,
    WORK,
    at,
    counts,
    jpeg,
    lay_out,
    photo,
    raw,
    work,
    work_on,
)
from tests.runtime.imaging.files import xmp

EDITS = {
    "rated": {"xmp": xmp('xmp:Rating="4"')},
    "brightened": {"brighter": 12},
    "cropped": {"crop": 5},
}


@pytest.fixture
def root(gallery, tmp_path):
    """A library in which the user has worked on a.jpg. Its model keeps no embedding."""
    root = lay_out(tmp_path / "lib", {"a.jpg": photo(1), "other.jpg": photo(2)})
    gallery.index(root)
    work_on(gallery, root / "a.jpg")
    return root


@pytest.mark.parametrize("name", ["a.jpg", "moved/b.jpg"])
@pytest.mark.parametrize("edit", EDITS)
def test_work_follows_an_edit_under_any_name(gallery, root, edit, name):
    (root / "a.jpg").unlink()
    lay_out(root, {name: photo(1, **EDITS[edit])})
    assert counts(gallery.index(root)) == {"updated": 1, "unchanged": 1}
    assert work(at(gallery, root / name)) == WORK
    assert (gallery.images().total, gallery.trash.images().total) == (2, 0)


def test_work_follows_a_large_crop_under_a_new_name_that_no_fingerprint_finds(gallery, root):
    [old] = [x for x in gallery.images().images if x.name == "a.jpg"]
    preview, whole = gallery.preview(old.id), Image.open(root / "a.jpg")
    whole.crop((0, 0, 136, 100)).save(root / "final.jpg", quality=90)
    (root / "a.jpg").unlink()
    index = identity.Fingerprints([identity.fingerprint(preview)])
    assert index.nearest(gallery.preview(image=root / "final.jpg"), 1) == []
    gallery.index(root)
    assert work(at(gallery, root / "final.jpg")) == WORK


@pytest.mark.parametrize("order", [1, -1])
def test_work_follows_an_edit_into_another_indexed_folder(gallery, root, tmp_path, order):
    (root / "a.jpg").unlink()
    other = lay_out(tmp_path / "elsewhere", {"b.jpg": photo(1, brighter=9)})
    for folder in [root, other][::order]:
        gallery.index(folder)
    assert work(at(gallery, other / "b.jpg")) == WORK
    assert (gallery.images().total, gallery.trash.images().total) == (2, 0)


@pytest.mark.parametrize("copy", ["0.jpg", "z.jpg"])
@pytest.mark.parametrize("indexed", [False, True])
def test_an_edit_and_a_copy_of_the_old_bytes_both_have_the_work(gallery, root, copy, indexed):
    shutil.copy(root / "a.jpg", root / copy)
    if indexed:
        gallery.index(root)
    gallery.index(lay_out(root, {"a.jpg": photo(1, brighter=9)}))
    assert [work(at(gallery, root / name)) for name in ("a.jpg", copy)] == [WORK, WORK]


def test_work_follows_two_edits_around_an_interrupted_run(gallery, root, monkeypatch):
    def interrupt(progress):
        if progress.updated:
            raise KeyboardInterrupt

    monkeypatch.setattr(analysis, "BATCH_SIZE", 1)
    lay_out(root, {"a.jpg": photo(1, quality=60), "z.jpg": photo(3)})
    with pytest.raises(KeyboardInterrupt):
        gallery.index(root, progress=interrupt)
    gallery.index(lay_out(root, {"a.jpg": photo(1, quality=50)}))
    assert work(at(gallery, root / "a.jpg")) == WORK
    assert gallery.label("dog").yes == 1


def test_another_card_at_the_same_place_inherits_nothing_and_erases_nothing(gallery, root):
    drawer = root.rename(root.with_name("drawer"))
    lay_out(root, {"a.jpg": photo(3), "other.jpg": photo(4)})
    assert counts(gallery.index(root)) == {"added": 2, "trashed": 2}
    assert work(at(gallery, root / "a.jpg")) == NO_WORK
    gallery.index(drawer)
    assert work(at(gallery, drawer / "a.jpg")) == WORK


def test_an_edit_that_trades_names_with_another_picture_leaves_no_old_version(gallery, root):
    for number, (edited, other) in enumerate([("other.jpg", "a.jpg"), ("a.jpg", "other.jpg")], 1):
        gallery.index(lay_out(root, {edited: photo(1, brighter=4 * number), other: photo(2)}))
        assert (work(at(gallery, root / edited)), gallery.trash.images().total) == (WORK, 0)


def test_a_second_version_beside_the_first_is_an_image_of_its_own(gallery, root):
    gallery.index(lay_out(root, {"export.jpg": photo(1, quality=50)}))
    assert [work(at(gallery, root / x)) for x in ("a.jpg", "export.jpg")] == [WORK, NO_WORK]


def test_two_versions_that_trade_names_keep_their_own_work(gallery, root):
    gallery.index(lay_out(root, {"b.jpg": photo(1, quality=50)}))
    gallery.index(lay_out(root, {"a.jpg": photo(1, quality=50), "b.jpg": photo(1)}))
    assert [work(at(gallery, root / x)) for x in ("a.jpg", "b.jpg")] == [NO_WORK, WORK]


@pytest.mark.skipif(os.name != "posix", reason="Windows gives no change time")
def test_an_edit_that_keeps_the_size_and_the_time_is_read(gallery, root):
    for rating in 1, 5:
        (root / "a.jpg").write_bytes(photo(1, xmp=xmp(f'xmp:Rating="{rating}"')))
        os.utime(root / "a.jpg", (1_600_000_000, 1_600_000_000))
        gallery.index(root)
        image = at(gallery, root / "a.jpg")
        assert (image.metadata["rating"], work(image)) == (rating, WORK)


@pytest.mark.parametrize("taken", [None, "2009:01:01 09:00:00"])
def test_a_raw_file_keeps_its_work_when_another_picture_takes_its_jpegs_name(
    gallery, tmp_path, taken
):
    gallery.index(lay_out(tmp_path, {"a.dng": raw("dog"), "a.jpg": jpeg("dog", taken=NOON)}))
    work_on(gallery, tmp_path / "a.jpg")
    gallery.index(lay_out(tmp_path, {"a.jpg": jpeg("cat", seed=3, taken=taken)}))
    assert [work(at(gallery, tmp_path / x)) for x in ("a.dng", "a.jpg")] == [WORK, NO_WORK]


def test_put_keeps_an_ids_metadata_and_only_the_same_pictures_marks(gallery):
    gallery.put("x", photo(1), {"caption": "mine"})
    gallery.mark("x", {"dog": True})
    assert work(gallery.put("x", photo(1, brighter=9))) == WORK
    assert work(gallery.put("x", photo(2))) == ("mine", {})


def test_put_over_an_indexed_image_is_not_undone_by_the_next_run(gallery, root):
    id = at(gallery, root / "a.jpg").id
    put = gallery.put(id, photo(7))
    gallery.index(root)
    assert gallery.get(id) == put and at(gallery, root / "a.jpg").id != id


class TestKeptOut:
    @pytest.fixture
    def id(self, gallery, root):
        id = at(gallery, root / "a.jpg").id
        gallery.delete(id, ignore=True)
        return id

    def test_it_stays_out_through_edits_and_moves_and_returns_with_its_work(
        self, gallery, root, id
    ):
        path = root / "a.jpg"
        for number, name in enumerate(["a.jpg", "x/b.jpg", "y/c.jpg"], 1):
            path.unlink()
            lay_out(root, {name: photo(1, brighter=4 * number, crop=2 * number)})
            assert counts(gallery.index(root)) == {"unchanged": 1, "ignored": 1}
            path = root / name
        assert [file.sources for file in gallery.library.ignored().files] == [[str(path)]]
        assert gallery.trash.restore(id).restored == 1
        assert counts(gallery.index(root)) == {"unchanged": 2}
        assert (at(gallery, path).id, work(at(gallery, path))) == (id, WORK)

    def test_it_keeps_no_other_picture_out(self, gallery, root, id):
        gallery.index(lay_out(root, {"a.jpg": photo(3)}))
        assert work(at(gallery, root / "a.jpg")) == NO_WORK
        gallery.index(lay_out(root, {"a.jpg": photo(1)}))
        assert at(gallery, root / "a.jpg") is None

    def test_an_edit_since_the_last_run_does_not_cost_its_work(self, gallery, root, id):
        lay_out(root, {"a.jpg": photo(1, brighter=9)})
        gallery.library.readmit(id)
        assert (work(at(gallery, root / "a.jpg")), gallery.images().total) == (WORK, 2)

    @pytest.mark.parametrize("is_still_there", [True, False])
    def test_a_spare_copy_keeps_no_new_version_out(self, gallery, root, is_still_there):
        gallery.index(lay_out(root, {"small.jpg": photo(1, quality=40)}))
        gallery.keep(at(gallery, root / "a.jpg").id, remove=at(gallery, root / "small.jpg").id)
        if not is_still_there:
            (root / "small.jpg").unlink()
        rated = photo(1, quality=40, **EDITS["rated"])
        gallery.index(lay_out(root, {"export.jpg": photo(1, brighter=9), "rated.jpg": rated}))
        assert at(gallery, root / "export.jpg") and not at(gallery, root / "rated.jpg")

    def test_a_spare_copy_can_undo_an_edit(self, gallery, root):
        gallery.index(lay_out(root, {"spare/a.jpg": photo(1)}))
        gallery.library.delete(where="folder:spare", ignore=True)
        for data in photo(1, brighter=9), photo(1):
            assert gallery.index(lay_out(root, {"a.jpg": data})).ignored == 1
            assert work(at(gallery, root / "a.jpg")) == WORK

    def test_a_duplicate_does_not_claim_an_edit_of_the_copy_that_stayed(self, gallery, root):
        gallery.index(lay_out(root, {"small.jpg": photo(2, quality=40)}))
        gallery.delete(at(gallery, root / "small.jpg").id, ignore=True)
        (root / "other.jpg").unlink()
        gallery.index(lay_out(root, {"renamed.jpg": photo(2, brighter=5)}))
        assert at(gallery, root / "renamed.jpg") and not at(gallery, root / "small.jpg")
