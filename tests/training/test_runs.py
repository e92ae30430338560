"""Whole runs, on tiny sets and tiny networks."""

import json
from dataclasses import replace

import pytest

from codir.errors import InvalidInput
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Model
from codir.settings import Settings
from codir_training.data import read_photos
from codir_training.evaluation.figures import evaluate
from codir_training.export.bundle import export
from codir_training.export.checkpoint import Checkpoint
from codir_training.run import update
from codir_training.world import World
from tests.pictures import OBJECTS, SCENES, box, encoded, picture
from tests.serving import serving
from tests.training.launch import torchrun

QUICK = {"epochs": 30, "learning_rate": 0.06}


def test_train_on_two_processes_then_export_serve_upload_and_swap(coco, backbone, tmp_path):
    options = "--environments 16 --epochs 20 --copies 1 --learning-rate 0.06"
    paths = [coco, "--out", tmp_path / "run", "--backbone", backbone]
    assert torchrun("-m", "codir", "train", *paths, *options.split()).count("tag_f1") == 1

    # As release 0.2 left it, and then updated, it is the very same model.
    whole = Checkpoint.load(tmp_path / "run")
    older = whole.description.model_copy(update={"id": "older", "regions": False})
    arrays = {name: x for name, x in whole.arrays.items() if not name.startswith("region_")}
    (tmp_path / "bundle").mkdir()
    replace(whole, description=older, arrays=arrays).save(tmp_path / "bundle")
    exported = update(read_photos(coco), tmp_path / "bundle", World())
    with pytest.raises(InvalidInput, match="another trained model"):
        export(replace(Checkpoint.load(tmp_path / "run"), run="other"), tmp_path / "run", False)
    assert exported.id == Bundle.find(tmp_path / "run").id
    # The exporter notes where each node was traced.
    assert b"structured.py" not in (exported.folder / "network.onnx").read_bytes()
    results = evaluate(str(exported.folder), coco, None, "cpu")
    assert results["calibrated"].figures["tag_map"] > 0.95
    assert results["calibrated"].figures["unfiltered_precision"] > 0.9

    stored = [("dog", "chair"), ("cat", "person"), ("cat", "chair"), ("bird", "chair"), ("cat",)]
    with serving(tmp_path / "data", exported.folder) as service:
        files = [("files", (" and ".join(x), encoded(*x, seed=5))) for x in stored]
        service.http.post("/images", files=files).raise_for_status()
        for strict in "true", "false":
            swap = {"replace": "dog", "with": "cat", "strict": strict}
            found = service.http.post("/search", params=swap, content=encoded("dog", "chair"))
            assert found.json()["hits"][0]["name"] == "cat and chair"
        pointed = {"box": ",".join(map(str, box("person", "dog", "person")))}
        found = service.http.post("/search", params=pointed, content=encoded("dog", "person"))
        assert (found.json()["hits"][0]["name"], found.json()["notices"]) == ("cat and person", [])


@pytest.mark.parametrize("labels", [["<b>chien", "chat tigré"], ["a", "b", "c d", "é", "f"]])
def test_a_folder_per_class_gives_the_right_label_or_none_and_swaps(
    labels, backbone, trained, tmp_path
):
    drawn = dict(zip(labels, OBJECTS, strict=False))
    for label, thing in drawn.items():
        (tmp_path / "photos" / label).mkdir(parents=True)
        for i, scene in enumerate(list(SCENES) * 4):
            picture(thing, scene=scene, seed=i).save(tmp_path / "photos" / label / f"{i}.png")
    bundle = trained(tmp_path / "photos", backbone=str(backbone), **QUICK)
    model = Model(bundle)
    new = {label: model.encode(picture(thing, seed=50)) for label, thing in drawn.items()}
    for label, photo in new.items():
        assert [x.label for x in model.readout.tags(photo.factors) if x.present] == [label]
    stranger = model.encode(picture("person"))
    assert not any(x.present for x in model.readout.tags(stranger.factors))
    query = model.query(new[labels[0]], add=[labels[1].upper()], remove=[labels[0]])
    assert [x.label for x in query.edited_labels] == [labels[1]]
    stored = [model.readout.vector(x.factors, x.embedding) for x in new.values()]
    assert (stored @ query.vector).argmax() == 1

    report = (bundle.folder / "report.html").read_text("utf-8")
    assert labels[1] in report
    assert "<b>chien" not in report
    assert "http" not in report
    assert "<img" not in report and "shows no photos" in report
    reports = Settings.read().cache_dir / "reports"
    private = (reports / f"{bundle.manifest.encoder_id}.html").read_text("utf-8")
    assert labels[1] in private and "shows no photos" not in private


def test_a_folder_with_other_files_is_not_overwritten(coco, trained, tmp_path):
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle/manifest.json").write_text(json.dumps({"mine": True}))
    with pytest.raises(InvalidInput, match="holds other files"):
        trained(coco)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 0}, "--epochs cannot be 0"),
        ({"recipe": "best"}, "--recipe cannot be best"),
        ({"backbone": "resnet18"}, "need --recipe paper"),
        ({"recipe": "paper", "backbone": "vgg"}, "resnet18, resnet101, inception_v3"),
    ],
)
def test_a_wrong_option_is_named(options, message, coco, trained):
    with pytest.raises(InvalidInput, match=message):
        trained(coco, **options)
