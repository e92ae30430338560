import shutil

import pytest

from codir.gallery.indexing import drives, folder_diff
from tests.gallery.shoots import WORK, at, counts, lay_out, photo, work, work_on


@pytest.fixture
def root(gallery, tmp_path):
    return lay_out(tmp_path / "lib", {"a.jpg": photo(1), "nas/2024/b.jpg": photo(2)})


@pytest.mark.parametrize("leaves", [None, [], [".DS_Store"]])
def test_a_drive_that_is_away_stays_searchable_even_when_pruned(gallery, root, leaves):
    gallery.index(root)
    away = root.rename(root.with_name("away"))
    if leaves is not None:
        root.mkdir()
        lay_out(root, dict.fromkeys(leaves, b""))
    done = gallery.index(root, prune=True)
    assert (counts(done), gallery.images().total) == ({"missing": 2, "away": 2}, 2)
    assert str(root) in done.warnings[0]
    shutil.rmtree(root, ignore_errors=True)
    away.rename(root)
    assert counts(gallery.index(root)) == {"unchanged": 2}


@pytest.mark.parametrize("leaves", [None, {}, {"written by mistake.txt": b""}])
def test_a_drive_mounted_inside_the_library_is_known_by_that(gallery, root, monkeypatch, leaves):
    with monkeypatch.context() as mounted:  # Mounting takes a right that a test may lack.
        for module in drives, folder_diff:
            mounted.setattr(module, "is_mount_point", lambda folder: folder == root / "nas")
        gallery.index(root)
    shutil.rmtree(root / "nas")
    if leaves is not None:
        (root / "nas").mkdir()
        lay_out(root / "nas", leaves)
    assert (gallery.index(root).away, gallery.images().total) == (1, 2)


def test_a_link_to_an_absent_drive_keeps_its_photos_until_it_is_removed(gallery, root, tmp_path):
    (root / "nas").rename(tmp_path / "drive")
    (root / "nas").symlink_to(tmp_path / "drive")
    gallery.index(root)
    shutil.rmtree(tmp_path / "drive")
    assert (gallery.index(root).away, gallery.images().total) == (1, 2)
    (root / "nas").unlink()
    assert (gallery.index(root).trashed, gallery.images().total) == (1, 1)


@pytest.mark.parametrize("gone", ["nas", "nas/2024/b.jpg"])
def test_a_deleted_file_leaves_searches_and_comes_back_with_its_work(gallery, root, gone):
    gallery.index(root)
    before = work_on(gallery, root / "nas/2024/b.jpg")
    bin = (root / gone).rename(root.with_name("bin"))
    assert counts(gallery.index(root, prune=True)) == {"unchanged": 1, "missing": 1, "trashed": 1}
    assert before.id not in [hit.id for hit in gallery.search(photo(2)).hits]
    [trashed] = gallery.trash.images().images
    assert (trashed.reason, trashed.erased_at, work(trashed)) == ("missing", None, WORK)
    bin.rename(root / gone)
    gallery.index(root)
    assert (at(gallery, root / "nas/2024/b.jpg"), gallery.trash.images().total) == (before, 0)
