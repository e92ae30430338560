"""A mark that says where its thing is."""

import shutil

import pytest

from codir import Gallery
from codir.errors import InvalidInput, TooLarge
from codir.gallery.backup import backup, restore
from codir.gallery.moving.reindex import reindex
from codir.runtime.bundle.files import MANIFEST, Bundle
from codir.runtime.model import Model
from codir.settings import Settings
from tests.gallery.shoots import at, lay_out
from tests.pictures import SCENES, box, encoded, textured
from tests.runtime.imaging.files import saved, xmp

BOX = [0.5, 0.25, 0.75, 0.5]
TEXTURE = textured(1, (200, 160))
# Every example has a cat too, so only the boxes say which thing is meant.
BOXES = {f"both-{x}": box("bird", "bird", "cat", seed=n) for n, x in enumerate(SCENES)}


def fill(gallery):
    for seed, scene in enumerate(SCENES):
        gallery.put(f"both-{scene}", encoded("bird", "cat", scene=scene, seed=seed))
        for thing in "bird", "cat", "dog":
            gallery.put(f"{thing}-{scene}", encoded(thing, "chair", scene=scene, seed=9))


def tagged(gallery):
    """Without the examples, and the yellow bird on snow, which the tiny model hardly sees."""
    return {x.id for x in gallery.images(must="Tweety").images} - {*BOXES, "bird-snow"}


BIRDS = {"bird-grass", "bird-night"}


def test_a_label_learns_what_is_in_its_boxes_and_keeps_that_through_everything(
    tmp_path, region_bundle, look_bundle, database_url, request
):
    settings = {"data_dir": tmp_path / "data", "database_url": database_url}
    settings["qdrant_url"] = database_url and request.getfixturevalue("server").url
    with Gallery.open(model=region_bundle, **settings) as gallery:
        fill(gallery)
        gallery.teach("Tweety", yes=BOXES)
        assert tagged(gallery) != BIRDS
        assert gallery.teach("Tweety", boxes=BOXES).yes == 3
        assert tagged(gallery) == BIRDS
        gallery.delete("both-snow")
        gallery.delete("both-night", permanent=True)
        gallery.teach("Tweety", no="dog-snow")
        assert tagged(gallery) == BIRDS
    for model in look_bundle, region_bundle:
        reindex(Settings(model=str(model), **settings))
    backup(Settings(**settings), tmp_path / "backup.zip")
    restore(Settings(data_dir=tmp_path / "restored"), tmp_path / "backup.zip")
    with Gallery.open(tmp_path / "restored") as gallery:
        gallery.trash.restore("both-snow")
        for id in "both-snow", "both-grass":
            assert gallery.get(id).boxes == {"Tweety": [pytest.approx(BOXES[id])]}
        gallery.teach("Tweety")
        assert tagged(gallery) >= BIRDS


def test_a_model_with_the_same_encoder_takes_over_without_reading_a_photo(
    tmp_path, region_bundle, monkeypatch
):
    older = Bundle.find(shutil.copytree(region_bundle, tmp_path / "older"))
    manifest = older.manifest.model_copy(update={"id": "older", "regions": False})
    (older.folder / MANIFEST).write_text(manifest.model_dump_json())
    with Gallery.open(tmp_path / "data", older.folder) as gallery:
        fill(gallery)
        gallery.teach("Tweety", boxes=BOXES)
        assert tagged(gallery) != BIRDS
        gallery.put("gone", encoded("bird", seed=3, format="JPEG"))
        vector = gallery.embed(id="gone").vector
        gallery.delete("gone")
    done = reindex(Settings(data_dir=tmp_path / "data", model=str(region_bundle)))
    assert (done.images, done.from_previews) == (12, 0)
    with Gallery.open(tmp_path / "data") as gallery:
        assert gallery.card().regions and tagged(gallery) == BIRDS
        gallery.trash.restore("gone")
        assert gallery.embed(id="gone").vector == vector
        monkeypatch.delattr(Model, "patches")  # A new fit does not look at the old boxes again.
        assert gallery.teach("Tweety", no="dog-snow").ready


def test_boxes_are_replaced_by_boxes_kept_by_a_yes_and_dropped_with_their_mark(gallery):
    gallery.put("a", encoded("dog"))
    other = [0, 0, 0.1, 0.1]
    gallery.teach("cat", boxes=[("a", BOX), {"id": "a", "box": "0,0,0.1,0.1"}, ("a", BOX)])
    gallery.teach("cat", yes="a")
    assert (gallery.get("a").marks, gallery.get("a").boxes) == (
        {"cat": True},
        {"cat": [BOX, other]},
    )
    [cat] = (x for x in gallery.classify(id="a", explain=True).labels if x.label == "cat")
    assert cat.box == BOX
    for answer in False, None:
        gallery.teach("cat", boxes={"a": other})
        assert gallery.get("a").boxes == {"cat": [other]}
        gallery.mark("a", {"cat": answer})
        assert gallery.mark("a", {"cat": True}).boxes == {}


def test_a_bad_request_marks_nothing(gallery):
    gallery.put("a", encoded("dog"))
    with pytest.raises(InvalidInput, match="both yes and no"):
        gallery.teach("cat", boxes={"a": BOX}, no="a")
    with pytest.raises(InvalidInput, match="No image has the id"):
        gallery.teach("cat", boxes={"a": BOX, "b": BOX})
    with pytest.raises(TooLarge, match="20 boxes"):
        gallery.teach("cat", boxes=[("a", (0, 0, 1, n / 30)) for n in range(1, 22)])
    assert gallery.get("a").marks == {}


EDITS = {
    "brightened": (TEXTURE.point(lambda level: level + 10), BOX),
    "cropped": (TEXTURE.crop((20, 0, 200, 144)), [80 / 180, 40 / 144, 130 / 180, 80 / 144]),
    "turned": (TEXTURE.rotate(90, expand=True), [0.25, 0.25, 0.5, 0.5]),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_box_follows_an_edit_of_its_file_and_the_edit_being_undone(gallery, tmp_path, edit):
    gallery.index(lay_out(tmp_path, {"a.jpg": saved(TEXTURE, "JPEG")}))
    gallery.teach("cat", boxes={at(gallery, tmp_path / "a.jpg").id: BOX})
    for image, expected in EDITS[edit], (TEXTURE, BOX):
        gallery.index(lay_out(tmp_path, {"a.jpg": saved(image, "JPEG")}))
        assert at(gallery, tmp_path / "a.jpg").boxes == {"cat": [pytest.approx(expected, abs=0.01)]}


def test_a_box_that_was_cropped_away_returns_with_the_original_file(gallery, tmp_path):
    gallery.index(lay_out(tmp_path, {"a.jpg": saved(TEXTURE, "JPEG")}))
    gallery.teach("cat", boxes={at(gallery, tmp_path / "a.jpg").id: (0, 0.3, 0.12, 0.6)})
    for image, boxes in (EDITS["cropped"][0], {}), (TEXTURE, {"cat": [[0, 0.3, 0.12, 0.6]]}):
        gallery.index(lay_out(tmp_path, {"a.jpg": saved(image, "JPEG")}))
        assert at(gallery, tmp_path / "a.jpg").boxes == boxes


def test_a_box_turns_with_a_sidecar(gallery, tmp_path):
    gallery.index(lay_out(tmp_path, {"a.jpg": saved(TEXTURE, "JPEG")}))
    id = at(gallery, tmp_path / "a.jpg").id
    gallery.teach("cat", boxes={id: BOX})
    turn = 'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="8"'
    gallery.index(lay_out(tmp_path, {"a.jpg.xmp": xmp(turn)}))
    gallery.teach("dog", boxes={id: BOX})
    assert gallery.get(id).boxes == {"cat": [EDITS["turned"][1]], "dog": [BOX]}


def test_a_box_that_was_cropped_away_goes_and_its_mark_stays(gallery):
    gallery.put("a", saved(TEXTURE, "JPEG"))
    gallery.teach("cat", boxes={"a": (0, 0.3, 0.12, 0.6)})
    gallery.teach("dog", boxes={"a": BOX})
    cropped, expected = EDITS["cropped"]
    image = gallery.put("a", saved(cropped, "JPEG"))
    assert image.marks == {"cat": True, "dog": True}
    assert image.boxes == {"dog": [pytest.approx(expected, abs=0.01)]}
    assert gallery.put("a", saved(textured(2), "JPEG")).boxes == {}


def test_the_copy_that_is_kept_gains_the_others_boxes(gallery):
    cropped, expected = EDITS["cropped"]
    gallery.put("whole", saved(TEXTURE, "JPEG"))
    gallery.put("kept", saved(cropped, "JPEG"))
    gallery.teach("cat", boxes={"whole": BOX})
    assert gallery.keep("kept", remove="whole").boxes == {
        "cat": [pytest.approx(expected, abs=0.01)]
    }
