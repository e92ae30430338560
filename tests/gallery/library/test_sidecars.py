import os
import zipfile
from io import BytesIO

import pytest
from lxml import etree

from codir import Upload
from codir.runtime.imaging.metadata.xmp import texts
from tests.gallery.shoots import by_name, jpeg, lay_out, photo, raw
from tests.runtime.imaging.files import subject, xmp


def written(folder):
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.xmp")}
    return {name: etree.fromstring(path.read_bytes()) for name, path in found.items()}


def test_a_folder_of_sidecars_mirrors_the_library_which_is_left_alone(gallery, root, tmp_path):
    lay_out(root, {"2021/cat.xmp": xmp('tiff:Artist="Me"'), "b.dng": raw("bird")})
    gallery.index(root)
    gallery.add([Upload("../up.jpg", jpeg("person", seed=seed)) for seed in (1, 2)])
    assert gallery.library.sidecars(tmp_path / "out").written == 6
    files = written(tmp_path / "out")
    assert {"dog.jpg.xmp", "b.xmp", "2020/été/cat.jpg.xmp", "_._up.jpg.xmp"} < {*files}
    assert {*texts(files["dog.jpg.xmp"], "dc:subject")} == {"Rex", "dog", "animal"}
    assert texts(files["2021/cat.xmp"], "tiff:Artist") == ["Me"]
    assert [*written(root)] == ["2021/cat.xmp"]
    assert len(gallery.library.sidecars(root, name="cat").errors) == 2


def test_writing_in_place_changes_no_metadata_and_hides_no_later_edit(gallery, root):
    gallery.library.update({"title": "Mine"}, name="dog")
    before = gallery.images()
    assert gallery.library.sidecars(in_place=True).written == 3
    assert texts(written(root)["dog.jpg.xmp"], "dc:title") == ["Mine"]
    gallery.index(root)
    assert gallery.images() == before
    assert gallery.library.sidecars(in_place=True).unchanged == 3
    gallery.index(lay_out(root, {"dog.jpg": jpeg("dog", xmp=xmp('xmp:Rating="5"'))}))
    assert by_name(gallery)["dog.jpg"].metadata["rating"] == 5


def test_a_damaged_sidecar_is_named_and_kept(gallery, root):
    damaged = xmp(elements=subject("mine"))[:-30]
    done = gallery.library.sidecars(in_place=bool(lay_out(root, {"dog.xmp": damaged})))
    assert (done.written, (root / "dog.xmp").read_bytes()) == (2, damaged)
    assert "dog.xmp" in done.errors[0]


def test_a_second_export_starts_from_the_sidecar_as_it_is_now(gallery, root, tmp_path):
    for artist in "Me", "You":
        gallery.index(lay_out(root, {"2021/cat.xmp": xmp(f'tiff:Artist="{artist}"')}))
        gallery.library.sidecars(tmp_path / "out")
        assert texts(written(tmp_path / "out")["2021/cat.xmp"], "tiff:Artist") == [artist]
        gallery.library.update({"folder": "trips"}, name="cat")  # Which does not move its file.


def test_a_written_sidecar_hides_no_keyword_that_the_photo_gets_later(gallery, root):
    for words in ["Oma"], ["Opa"]:
        gallery.library.sidecars(in_place=True)
        gallery.index(lay_out(root, {"dog.jpg": jpeg("dog", xmp=xmp(elements=subject(*words)))}))
        assert by_name(gallery)["dog.jpg"].metadata["keywords"] == words


def test_a_corrected_or_removed_value_is_so_in_the_sidecar(gallery, root):
    id, place = by_name(gallery)["dog.jpg"].id, {"latitude": 46.5, "longitude": 7.5}
    gallery.update(id, {"caption": "Ana", "keywords": ["privte"], "taken_at": "1999-01-01"} | place)
    gallery.library.sidecars(in_place=True)
    corrected = {"caption": "Anna", "keywords": ["private"], "rating": None}
    shown = gallery.update(id, corrected | dict.fromkeys(place)).metadata
    assert gallery.library.sidecars(in_place=True).written == 1
    text = (root / "dog.jpg.xmp").read_text()
    assert [x for x in (">Ana<", "privte", "GPS") if x in text] == []
    assert gallery.index(root).warnings == []
    assert gallery.get(id).metadata == shown
    gallery.delete(id, permanent=True)
    gallery.index(root)
    assert by_name(gallery)["dog.jpg"].metadata == shown | {"taken_at": "1999-01-01T00:00:00"}


def test_a_picture_that_has_taken_anothers_name_does_not_get_its_caption(gallery, tmp_path):
    gallery.index(lay_out(tmp_path, {"a.jpg": photo(1)}))
    gallery.library.update({"caption": "mine"}, all=True)
    lay_out(tmp_path, {"a.jpg": photo(2)})
    assert "another picture" in gallery.library.sidecars(in_place=True).errors[0]
    assert written(tmp_path) == {}


def test_a_read_only_sidecar_is_named_and_kept(gallery, root):
    (lay_out(root, {"dog.xmp": xmp()}) / "dog.xmp").chmod(0o444)
    [error] = gallery.library.sidecars(in_place=True).errors
    assert ("dog.xmp" in error, (root / "dog.xmp").read_bytes()) == (True, xmp())


def test_a_raw_file_and_its_jpeg_share_a_sidecar_unless_each_has_one(gallery, tmp_path):
    files = {"a.dng": raw("dog"), "a.jpg": jpeg("dog", xmp=xmp(elements=subject("Rex")))}
    files |= {"b.dng": raw("cat"), "b.jpg": jpeg("cat"), "b.jpg.xmp": xmp('xmp:Rating="1"')}
    gallery.index(lay_out(tmp_path, files))
    gallery.library.update({"rating": 5}, all=True)
    before = gallery.images()
    gallery.library.sidecars(in_place=True)
    stars = {name: texts(root, "xmp:Rating") for name, root in written(tmp_path).items()}
    assert stars == {"a.xmp": ["5"], "b.xmp": ["5"], "b.jpg.xmp": ["5"]}
    assert "Rex" in texts(written(tmp_path)["a.xmp"], "dc:subject")
    gallery.index(tmp_path)
    assert gallery.images() == before


def test_nothing_is_exported_for_a_drive_that_is_away(gallery, root, tmp_path):
    root.rename(tmp_path / "away")
    done = gallery.library.sidecars(tmp_path / "out")
    assert (len(done.errors), written(tmp_path)) == (3, {})


def test_each_indexed_folder_has_its_own_in_an_export(gallery, tmp_path):
    for seed, name in enumerate(["anna/Photos", "ben/photos"]):
        files = {"x/a.jpg": photo(seed), "x/a.xmp": xmp(f'tiff:Artist="{name}"')}
        gallery.index(lay_out(tmp_path / name, files))
    gallery.library.sidecars(tmp_path / "out", where="folder:photos")
    [(path, sidecar)] = written(tmp_path / "out").items()
    assert (path, texts(sidecar, "tiff:Artist")) == ("ben/photos/x/a.xmp", ["ben/photos"])


def test_an_export_loses_nothing_of_the_files_that_are_in_its_way(gallery, root, tmp_path):
    lay_out(root, {name: xmp('tiff:Artist="Me"') for name in ("dog.xmp", "2021/cat.xmp")})
    files = {
        "dog.xmp": xmp('tiff:Software="X"', subject("old")),
        "2021/cat.xmp": xmp('tiff:Artist="You"'),
    }
    out = lay_out(tmp_path / "out", files)
    for count in 2, 0:
        done = gallery.library.sidecars(out)
        assert (done.written, ["cat.xmp" in error for error in done.errors]) == (count, [True])
    assert (out / "2021/cat.xmp").read_bytes() == files["2021/cat.xmp"]
    both = written(out)["dog.xmp"]
    assert (texts(both, "tiff:Artist"), texts(both, "tiff:Software")) == (["Me"], ["X"])
    assert {"old", "dog"} < {*texts(both, "dc:subject")}


def test_an_export_follows_a_removal_and_outlasts_the_sidecar_that_it_copied(
    gallery, root, tmp_path
):
    lay_out(root, {"2021/cat.jpg.xmp": xmp('tiff:Artist="Me"')})
    gallery.library.update({"title": "Mine"}, name="dog")
    gallery.library.sidecars(tmp_path / "out")
    gallery.library.update({"title": None}, name="dog")
    (root / "2021/cat.jpg.xmp").unlink()
    assert gallery.library.sidecars(tmp_path / "out").errors == []
    files = written(tmp_path / "out")
    assert texts(files["dog.jpg.xmp"], "dc:title") is None
    assert texts(files["2021/cat.jpg.xmp"], "tiff:Artist") == ["Me"]


def test_a_zip_file_can_be_unpacked_over_the_library(gallery, root):
    lay_out(root, {"dog.xmp": xmp('tiff:Artist="Me"'), "2021/cat.xmp": b"<damaged"})
    gallery.library.update({"title": "Mine"}, name="dog")
    gallery.add(Upload("dog.jpg", jpeg("person")))
    archive = zipfile.ZipFile(BytesIO(b"".join(gallery.library.sidecars_zip())))
    assert "2021/cat.xmp" in archive.read("codir-report.txt").decode()
    assert {"dog.jpg.xmp", "2021/cat.xmp"}.isdisjoint(archive.namelist())
    archive.extractall(root)
    sidecar = etree.fromstring((root / "dog.xmp").read_bytes())
    assert (texts(sidecar, "tiff:Artist"), texts(sidecar, "dc:title")) == (["Me"], ["Mine"])


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file to another user.")
def test_a_sidecar_that_root_writes_stays_its_owners(gallery, root):
    os.chown(path := lay_out(root, {"dog.xmp": xmp()}) / "dog.xmp", 1001, 1002)
    assert gallery.library.sidecars(in_place=True, name="dog").written == 1
    assert (path.stat().st_uid, path.stat().st_gid) == (1001, 1002)
