"""No link leads an original or a sidecar out of the indexed folders."""

import os
import zipfile
from dataclasses import replace
from io import BytesIO

import pytest

from codir import NotFound
from codir.gallery.library import files
from codir.runtime.imaging import links
from codir.settings import Settings
from tests.gallery.shoots import by_name, jpeg, lay_out
from tests.runtime.imaging.files import xmp


@pytest.fixture
def served(gallery, tmp_path):
    """An indexed folder with a photo of its own, and links to a folder and a file outside."""
    lay_out(tmp_path, {"served/x/a.jpg": jpeg("dog"), "out/trip/b.jpg": jpeg("cat")})
    lay_out(tmp_path, {"out/c.jpg": jpeg("bird"), "out/a.xmp": xmp('tiff:Artist="Secret"')})
    (tmp_path / "served/served").symlink_to(tmp_path / "out/trip")
    (tmp_path / "served/c.jpg").symlink_to(tmp_path / "out/c.jpg")
    assert gallery.index(tmp_path / "served").added == 3
    return tmp_path / "served"


def original(gallery, name):
    return gallery.library.original(by_name(gallery)[name].id).data


def test_an_original_behind_a_link_is_handed_out_once_its_folder_is_indexed(gallery, served):
    assert original(gallery, "a.jpg") == jpeg("dog")
    for name in "b.jpg", "c.jpg":
        with pytest.raises(NotFound, match="leads out"):
            original(gallery, name)
    gallery.index(served.parent / "out")
    assert (original(gallery, "b.jpg"), original(gallery, "c.jpg")) == (jpeg("cat"), jpeg("bird"))


def test_a_folder_that_is_swapped_for_a_link_gives_and_takes_nothing(gallery, served):
    (served / "x").symlink_to((served / "x").rename(served.parent / "out/x"))
    with pytest.raises(NotFound, match="leads out"):
        original(gallery, "a.jpg")
    with pytest.raises(OSError, match="x"):
        links.open_directly(served / "x/a.jpg")
    assert "leads out" in gallery.library.sidecars(in_place=True, name="a.jpg").errors[0]
    assert not [*served.parent.glob("out/x/*.xmp")]


def test_a_source_without_a_root_is_handed_out_unless_it_is_behind_a_link(gallery, served):
    def of_release_0_1(name):
        with gallery.core.database.read() as records:
            record = records.by_id(by_name(gallery)[name].id)
        return replace(record, sources=tuple(replace(x, root="") for x in record.sources))

    assert files.original(of_release_0_1("a.jpg"), Settings()).data == jpeg("dog")
    with pytest.raises(NotFound, match="leads out"):
        files.original(of_release_0_1("b.jpg"), Settings())


def test_a_sidecar_is_written_through_a_link_only_into_an_indexed_folder(gallery, served):
    outside = served.parent / "out"
    (served / "x/a.xmp").symlink_to(outside / "a.xmp")
    before = (outside / "a.xmp").read_bytes()
    done = gallery.library.sidecars(in_place=True)
    assert (done.written, len(done.errors), (served / "c.jpg.xmp").is_file()) == (1, 2, True)
    assert {x: x.read_bytes() for x in outside.rglob("*.xmp")} == {outside / "a.xmp": before}
    archive = zipfile.ZipFile(BytesIO(b"".join(gallery.library.sidecars_zip())))
    assert archive.namelist() == ["c.jpg.xmp", "codir-report.txt"]
    gallery.index(outside)
    assert not gallery.library.sidecars(in_place=True).errors
    assert (served / "x/a.xmp").is_symlink()
    assert b"dog" in (outside / "a.xmp").read_bytes()


def test_an_export_does_not_follow_a_link_out_of_its_folder(gallery, served, tmp_path):
    (tmp_path / "export").mkdir()
    (tmp_path / "export/x").symlink_to(tmp_path / "out")
    assert "leads out" in gallery.library.sidecars(tmp_path / "export", name="a.jpg").errors[0]
    assert not (tmp_path / "out/a.jpg.xmp").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a link to another user.")
def test_an_export_does_not_copy_a_sidecar_that_indexing_would_refuse(gallery, served, tmp_path):
    (served / "x/a.xmp").symlink_to(tmp_path / "out/a.xmp")
    os.lchown(served / "x/a.xmp", 1001, 1001)
    assert gallery.library.sidecars(tmp_path / "export", name="a.jpg").written == 1
    assert b"Secret" not in (tmp_path / "export/x/a.jpg.xmp").read_bytes()


def test_a_shared_sidecar_behind_a_link_is_not_copied_to_where_it_is_handed_out(gallery, served):
    (served / "x/a.xmp").symlink_to(served.parent / "out/a.xmp")
    gallery.index(lay_out(served, {"x/a.jpeg": jpeg("person")}))
    archive = zipfile.ZipFile(BytesIO(b"".join(gallery.library.sidecars_zip())))
    assert archive.namelist() == ["c.jpg.xmp", "codir-report.txt"]
    assert "leads out" in gallery.library.sidecars(in_place=True, name="a.jpg").errors[0]
