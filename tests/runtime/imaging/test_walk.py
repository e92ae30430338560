import os

from codir.runtime.imaging.walk import photos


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
