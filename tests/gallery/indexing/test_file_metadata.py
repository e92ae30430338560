"""The files beside a photo, as a run reads them."""

import json
from io import BytesIO

import pytest
from PIL import Image

from codir.runtime.imaging import orientation
from codir.runtime.imaging.decoded import Decoded
from codir.runtime.imaging.metadata.sidecars import Sidecar
from tests.gallery.shoots import NOON, at, by_name, counts, jpeg, lay_out, photo, raw, work, work_on
from tests.runtime.imaging.files import difference, exif, hdr, saved, scene, xmp


def preview(gallery, path):
    return Image.open(BytesIO(gallery.preview(at(gallery, path).id)))


def turn(number):
    return xmp(f'tiff:Orientation="{number}"')


@pytest.mark.parametrize(("own", "noted"), [(1, 6), (6, 6), (6, 1), (6, 3), (2, 8), (7, 5)])
def test_a_sidecars_orientation_replaces_the_files(gallery, tmp_path, own, noted):
    file = saved(scene(), "JPEG", exif=exif(Orientation=own))
    gallery.index(lay_out(tmp_path, {"a.jpg": file, "a.xmp": turn(noted)}))
    upright, image = orientation.turned(scene(), noted), at(gallery, tmp_path / "a.jpg")
    assert (image.width, image.height) == upright.size
    assert difference(preview(gallery, tmp_path / "a.jpg"), upright) < 10


def test_a_turn_comes_and_goes_and_the_work_stays_through_an_edit(gallery, tmp_path):
    path = lay_out(tmp_path, {"a.jpg": photo(1)}) / "a.jpg"
    gallery.index(tmp_path)
    before = work_on(gallery, path)
    assert counts(gallery.index(lay_out(tmp_path, {"a.xmp": turn(6)}))) == {"updated": 1}
    assert (at(gallery, path).id, preview(gallery, path).size) == (before.id, (120, 160))
    gallery.index(lay_out(tmp_path, {"copy.jpg": photo(1)}))
    assert preview(gallery, path).size == (120, 160)
    for name in "copy.jpg", "a.xmp":
        (tmp_path / name).unlink()
    gallery.index(lay_out(tmp_path, {"a.jpg": photo(1, brighter=8)}))
    assert (work(at(gallery, path)), preview(gallery, path).size) == (work(before), (160, 120))


def test_what_an_older_reader_stored_is_corrected_and_only_other_pixels_analysed(
    gallery, tmp_path, monkeypatch
):
    south = xmp('exif:GPSLatitude="34.6" exif:GPSLatitudeRef="S" exif:GPSLongitude="1"')
    files = {"a.jpg": photo(1), "a.xmp": south, "b.jpg": photo(2), "b.xmp": turn(8)}
    files |= {"c.heic": hdr(scene(), 16), "d.heic": saved(scene((64, 64)), "HEIF")}
    with monkeypatch.context() as older:
        older.setattr("codir.gallery.indexing.folder_diff.READER_VERSION", 0)
        older.setattr("codir.gallery.analysis.READER_VERSION", 0)
        older.setattr("codir.gallery.indexing.scan.read_sidecar", lambda *_: Sidecar())
        gallery.index(lay_out(tmp_path, files))
    analysed, of = [], Decoded.of
    monkeypatch.setattr(
        Decoded, "of", lambda x, *rest: analysed.append(x.image.size) or of(x, *rest)
    )
    assert counts(gallery.index(tmp_path)) == {"updated": 3, "unchanged": 1}
    assert (by_name(gallery)["a.jpg"].metadata["latitude"], sorted(analysed)) == (
        -34.6,
        [(96, 64), (120, 160)],
    )
    assert counts(gallery.index(tmp_path)) == {"unchanged": 4}


@pytest.mark.parametrize(("names", "owner"), [("", "a.dng"), ("JPG", "a.jpg"), ("cr2", "a.dng")])
def test_a_sidecar_named_by_a_shared_stem_is_one_shots(gallery, tmp_path, names, owner):
    sidecar = xmp(f'xmp:Rating="3" photoshop:SidecarForExtension="{names}"')
    shots = {"a.dng": raw("cat"), "a.jpg": jpeg("dog", taken="2009:01:01 09:00:00")}
    gallery.index(lay_out(tmp_path, shots | {"a.xmp": sidecar}))
    assert [*by_name(gallery, where="rating:3")] == [owner]
    for name in shots:
        gallery.library.update({"title": name}, name=name)
    assert gallery.library.sidecars(in_place=True).written == 2
    [guest] = shots.keys() - {owner}
    assert f">{owner}<" in (tmp_path / "a.xmp").read_text()
    assert f">{guest}<" in (tmp_path / f"{guest}.xmp").read_text()
    gallery.index(tmp_path)
    assert [*by_name(gallery, where="rating:3")] == [owner]


def test_takeouts_json_gives_what_the_photo_lacks_and_leaves_the_cameras_clock(gallery, tmp_path):
    said = {
        "description": "At the lake",
        "photoTakenTime": {"timestamp": "1623751200"},
        "geoData": {"latitude": 46.5, "longitude": 6.6},
    }
    empty = said | {"description": "", "geoData": {"latitude": 0.0, "longitude": 0.0}}
    files = {"a.jpg": jpeg("dog"), "b.jpg": jpeg("cat", taken=NOON), "c.jpg": jpeg("bird")}
    files |= {"a.jpg.supplemental-metadata.json": json.dumps(said).encode(), "c.jpg.json": b"{"}
    files |= {"b.jpg.json": json.dumps(empty).encode(), "metadata.json": b"{}"}
    done = gallery.index(lay_out(tmp_path / "Takeout", files))
    assert (done.skipped, ["c.jpg.json" in x for x in done.warnings]) == ({".json": 1}, [True])
    a, b, _ = (image.metadata for image in by_name(gallery).values())
    assert (a["taken_at"], a["caption"], a["latitude"]) == (
        "2021-06-15T10:00:00",
        "At the lake",
        46.5,
    )
    assert b == {"taken_at": "2021-06-15T12:00:00", "folder": "Takeout"}


def test_a_damaged_sidecar_is_named_by_each_run_and_its_last_values_stay(gallery, tmp_path):
    whole = xmp(elements="<xmp:Rating>3</xmp:Rating>")
    gallery.index(lay_out(tmp_path, {"a.jpg": jpeg("dog"), "a.xmp": whole}))
    lay_out(tmp_path, {"a.xmp": whole[:-70]})
    for _ in range(2):
        [warning] = gallery.index(tmp_path).warnings
        assert (str(tmp_path / "a.xmp") in warning, [*by_name(gallery, where="rating:3")]) == (
            True,
            ["a.jpg"],
        )
