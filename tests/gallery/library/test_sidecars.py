from lxml import etree

from codir import Upload
from codir.runtime.imaging.metadata.xmp import texts
from tests.gallery.shoots import by_name, jpeg, lay_out, raw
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
