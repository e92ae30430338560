import os

import pytest

from codir.runtime.imaging.walk import Photo, folders, photos


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found(root):
    return [path.relative_to(root).as_posix() for path in photos(root)]


def test_photos_come_in_name_order_whatever_the_case_of_their_suffix(tmp_path):
    names = ["B.JPG", "a.heic", "été 🐕 <b>.png", "2019/z.tiff", "2020/a.webp", "2020/may/a.jpeg"]
    touch(tmp_path, *reversed(names))
    assert found(tmp_path) == names


def test_junk_is_skipped(tmp_path):
    touch(tmp_path, "x.jpg", "._x.jpg", "Thumbs.db", ".DS_Store", "x.jpg.xmp", "x.AAE", "x.MOV")
    for folder in "@eaDir/x.jpg", "#recycle", ".thumbnails", "$RECYCLE.BIN", "trip/__MACOSX":
        touch(tmp_path, f"{folder}/thumb.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "broken.jpg").symlink_to("nowhere")
    assert found(tmp_path) == ["x.jpg"]


def test_links_are_followed_once_and_loops_end(tmp_path):
    root = tmp_path / "photos"
    touch(tmp_path, "photos/trip/a.jpg", "drive/b.jpg", "private.jpg")
    links = {
        "photos/alias": "photos/trip",
        "photos/trip/loop": "photos",
        "photos/up": ".",
        "photos/self": "photos/self",
        "photos/more": "drive",
        "photos/more-again": "drive",
        "drive/loop": "drive",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert found(root) == ["more/b.jpg", "trip/a.jpg"]


def test_the_folder_itself_may_be_hidden(tmp_path):
    touch(tmp_path, ".photos/a.jpg")
    assert found(tmp_path / ".photos") == ["a.jpg"]


def test_a_folder_that_is_gone_is_reported_and_has_no_photos(tmp_path, caplog):
    assert found(tmp_path / "unmounted") == []
    assert "unmounted" in caplog.text


def test_of_a_photo_programs_library_only_the_originals_count(tmp_path):
    wanted = [
        "Lightroom Library.lrlibrary/0a1b/originals/2020/e.jpg",
        "Old.aplibrary/Masters/2009/b.jpg",
        "Photos Library.photoslibrary/originals/A/a.jpeg",
        "Studio.cocatalog/Originals/c.jpg",
        "previews/d.jpg",
    ]
    touch(
        tmp_path,
        *wanted,
        "Photos Library.photoslibrary/resources/derivatives/masters/A/a_4_5005_c.jpeg",
        "Photos Library.photoslibrary/database/Photos.sqlite",
        "Old.aplibrary/Previews/2009/b.jpg",
        "Old.aplibrary/cover.jpg",
        "Lightroom Library.lrlibrary/0a1b/previews/e.jpg",
        "Catalog Smart Previews.lrdata/1/x.dng",
        "shoot/CaptureOne/Cache/Thumbnails/x.jpg",
        "thumbs/CACHEDIR.TAG",
        "thumbs/big/x.png",
    )
    assert found(tmp_path) == wanted
    assert not any(folder.skipped for folder in folders(tmp_path))
    assert found(tmp_path / "Old.aplibrary") == ["Masters/2009/b.jpg"]
    for junk in "thumbs/big", "Old.aplibrary/Previews/2009":
        assert list(folders(tmp_path, tmp_path / junk)) == []


def test_other_files_are_counted_by_suffix_and_junk_is_not(tmp_path):
    touch(tmp_path, "a.MOV", "b.mov", "c.psd", "README", "Thumbs.db", "._a.MOV", "a.xmp", "a.AAE")
    (folder,) = folders(tmp_path)
    assert folder.skipped == {".mov": 2, ".psd": 1, "": 1}


def test_icloud_placeholders_are_counted_though_they_are_hidden(tmp_path):
    for name in ".a.jpg.icloud", ".b.HEIC.icloud", ".DS_Store":
        (tmp_path / name).touch()
    (folder,) = folders(tmp_path)
    assert (folder.photos, folder.skipped) == ([], {".icloud": 2})


def test_a_photo_comes_with_its_sidecar_and_a_raw_file_with_its_jpeg(tmp_path):
    touch(tmp_path, "a.CR3", "a.JPG", "a.xmp", "b.dng", "b.png", "b.XMP", "b.png.xmp")
    (folder,) = folders(tmp_path)
    assert folder.photos == [
        Photo("a.CR3", "a.xmp", paired_jpeg="a.JPG", namesakes=("a.JPG",)),
        Photo("a.JPG", "a.xmp", namesakes=("a.CR3",)),
        Photo("b.dng", "b.XMP", namesakes=("b.png",)),
        Photo("b.png", "b.png.xmp", namesakes=("b.dng",)),
    ]
    assert found(tmp_path) == ["a.JPG", "b.dng", "b.png"]


ALICE, BOB, ROOT = 1001, 1002, 0
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give files to other users.")


def link(base, name, target, owner):
    (base / name).symlink_to(base / target)
    os.lchown(base / name, owner, owner)


@pytest.fixture
def shared(tmp_path):
    """A folder to which all may write, beside the homes of two users."""
    touch(tmp_path, "shared/a.jpg", "alice/trip/b.jpg", "alice/c.jpg", "alice/c.xmp", "bob/d.jpg")
    for home, owner in ("alice", ALICE), ("bob", BOB):
        for path in [tmp_path / home, *(tmp_path / home).rglob("*")]:
            os.chown(path, owner, owner)
    return tmp_path / "shared"


@as_root
@pytest.mark.parametrize(("owner", "followed"), [(ROOT, True), (ALICE, True), (BOB, False)])
def test_a_link_that_leads_out_must_be_roots_or_its_targets_owners(shared, owner, followed):
    targets = {"a.xmp": "alice/c.xmp", "c.jpg": "alice/c.jpg", "home": "alice"}
    for name, target in targets.items():
        link(shared.parent, f"shared/{name}", target, owner)
    top, *below = folders(shared)
    assert top.refused == ([] if followed else [*targets])
    assert top.photos == (
        [Photo("a.jpg", "a.xmp"), Photo("c.jpg")] if followed else [Photo("a.jpg")]
    )
    assert len(below) == 2 * followed
    for start in "home", "home/trip":
        assert len([*folders(shared, shared / start, deep=False)]) == followed


@as_root
def test_every_link_of_a_chain_and_further_down_is_checked(shared):
    for name, target, owner in [
        ("shared/bob", "bob", BOB),
        ("bob/stolen", "alice", BOB),
        ("shared/chain", "bob/stolen", ROOT),
        ("shared/through.jpg", "bob/stolen/c.jpg", ROOT),
        ("door", "alice", ROOT),
        ("shared/borrowed", "door", BOB),
        ("shared/inside.jpg", "shared/a.jpg", BOB),
    ]:
        link(shared.parent, name, target, owner)
    assert found(shared) == ["a.jpg", "inside.jpg", "bob/d.jpg"]
    refused = [folder.refused for folder in folders(shared)]
    assert refused == [["borrowed", "chain", "through.jpg"], ["stolen"]]
    assert [*folders(shared, shared / "bob/stolen/trip")] == []


def test_a_folder_that_becomes_a_link_during_the_walk_is_not_entered(tmp_path):
    touch(tmp_path, "shared/a/a.jpg", "shared/b/b.jpg", "private/c.jpg")
    walk = photos(tmp_path / "shared")
    assert next(walk).name == "a.jpg"
    (tmp_path / "shared/b").rename(tmp_path / "b")
    (tmp_path / "shared/b").symlink_to(tmp_path / "private")
    assert [*walk] == []
