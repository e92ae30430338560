"""A HEIC in a folder is read from its thumbnail, and its preview follows."""

from contextlib import closing
from io import BytesIO

import pytest
from PIL import Image

from codir import Gallery
from codir.gallery.backup import backup, restore
from codir.gallery.library import files
from codir.settings import Settings
from codir.store.databases.sqlite import SqliteDatabase
from codir.store.records import placeholders
from tests.gallery.shoots import lay_out
from tests.pictures import textured
from tests.runtime.imaging.files import heic, saved
from tests.serving import serving, until

ROUGH, FULL = (320, 240), (512, 384)
PICTURE = textured(0).resize((1024, 768))


@pytest.fixture(scope="module")
def photo():
    return heic(PICTURE)


@pytest.fixture
def folder(tmp_path, photo):
    return lay_out(tmp_path / "photos", {"a.heic": photo})


def indexed(gallery, folder):
    assert gallery.index(folder).added
    return gallery.images(name="a.heic").images[0].id


def size(jpeg):
    return Image.open(BytesIO(jpeg)).size


def test_it_is_made_when_first_asked_for_and_then_kept(gallery, folder, photo):
    id = indexed(gallery, folder)
    assert gallery.preview(id) == gallery.preview(image=photo)
    (folder / "a.heic").unlink()
    assert size(gallery.preview(id)) == FULL


def test_the_thumbnail_stands_in_while_the_file_is_away_or_another(gallery, folder, photo):
    id = indexed(gallery, folder)
    (folder / "a.heic").write_bytes(saved(PICTURE, "JPEG").ljust(len(photo)))
    assert size(gallery.preview(id)) == ROUGH
    (folder / "a.heic").unlink()
    assert size(gallery.preview(id)) == ROUGH
    gallery.index(lay_out(folder, {"moved.heic": photo}))
    assert size(gallery.preview(id)) == FULL


def test_it_is_made_for_a_photo_behind_a_link(gallery, folder, tmp_path):
    (tmp_path / "served").mkdir()
    (tmp_path / "served/more").symlink_to(folder)
    assert size(gallery.preview(indexed(gallery, tmp_path / "served"))) == FULL


@pytest.mark.parametrize("known", [False, True])
def test_an_upload_gets_it_at_once(gallery, folder, photo, known):
    if known:
        indexed(gallery, folder)
    (folder / "a.heic").unlink()
    for id in gallery.put("own", photo).id, gallery.add(photo).results[0].id:
        assert size(gallery.preview(id)) == FULL
    with gallery.core.database.read() as records:
        assert not placeholders.after(records, 0, 1)


def test_a_picture_put_under_the_id_meanwhile_keeps_its_own(gallery, folder, monkeypatch):
    id, read = indexed(gallery, folder), files.read_unchanged

    def overtaken(*arguments):
        gallery.put(id, textured(1, (96, 64)))
        return read(*arguments)

    monkeypatch.setattr(files, "read_unchanged", overtaken)
    gallery.preview(id)
    assert size(gallery.preview(id)) == (96, 64)


def test_a_file_gives_one_answer_by_folder_by_upload_and_as_a_query(gallery, folder, photo):
    asked, id = gallery.embed(photo).vector, indexed(gallery, folder)
    by_folder = gallery.embed(id=id).vector
    assert gallery.search(photo, limit=1).model_dump() == gallery.search(id=id).model_dump()
    gallery.delete(id)
    assert gallery.embed(id=gallery.add(photo).results[0].id).vector == by_folder
    assert asked == pytest.approx(by_folder, abs=1e-4)


def test_a_backup_keeps_what_is_owed(tmp_path, bundle, folder):
    with Gallery.open(tmp_path / "old", bundle) as gallery:
        id = indexed(gallery, folder)
    backup(Settings.read(data_dir=tmp_path / "old"), tmp_path / "backup.zip")
    restore(Settings.read(data_dir=tmp_path / "new"), tmp_path / "backup.zip")
    with Gallery.open(tmp_path / "new") as gallery:
        assert size(gallery.preview(id)) == FULL


def test_a_copy_is_found_by_the_thumbnail(tmp_path, look_bundle, folder):
    with Gallery.open(tmp_path / "data", look_bundle) as gallery:
        indexed(gallery, lay_out(folder, {"b.jpg": saved(PICTURE, "JPEG")}))
        assert len(gallery.duplicates().groups) == 1


def test_an_idle_service_makes_those_whose_files_are_there(tmp_path, bundle, folder, photo):
    with Gallery.open(tmp_path / "data", bundle) as gallery:
        id = indexed(gallery, lay_out(folder, {"0.heic": photo + bytes(8)}))
    (folder / "0.heic").unlink()
    with serving(tmp_path / "data", bundle) as service:
        with closing(SqliteDatabase(tmp_path / "data")) as database:
            until(lambda: _owed(database) == ["0.heic"])
        (folder / "a.heic").unlink()
        assert size(service.http.get(f"/images/{id}/preview").content) == FULL


def _owed(database):
    with database.read() as records:
        return [record.name for record in placeholders.after(records, 0, 10)]
