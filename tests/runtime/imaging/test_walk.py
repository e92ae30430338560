import os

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


def test_a_photo_comes_with_its_sidecar_and_a_raw_file_with_its_jpeg(tmp_path):
    touch(tmp_path, "a.CR3", "a.JPG", "a.xmp", "b.dng", "b.png", "b.XMP", "b.png.xmp")
    (folder,) = folders(tmp_path)
    assert folder.photos == [
        Photo("a.CR3", "a.xmp", twin="a.JPG"),
        Photo("a.JPG", "a.xmp"),
        Photo("b.dng", "b.XMP"),
        Photo("b.png", "b.png.xmp"),
    ]
    assert found(tmp_path) == ["a.JPG", "b.dng", "b.png"]
