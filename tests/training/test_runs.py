"""Whole runs, on tiny sets and tiny networks."""

import copy
import json
import shutil
from dataclasses import replace

import pytest
import torch
from numpy.testing import assert_array_equal

from codir.errors import CodirError, InvalidInput
from codir.runtime.bundle.files import Bundle
from codir.runtime.bundle.graphs import assemble, save
from codir.runtime.engines.onnx_session import CPU, load
from codir.runtime.model import Model
from codir_training.evaluation.figures import evaluate
from codir_training.export import graphs
from codir_training.export.bundle import export
from codir_training.export.checkpoint import Checkpoint
from codir_training.networks.pixels import IMAGENET, Normalise
from codir_training.networks.pretrained import Pretrained
from codir_training.networks.siglip import SiglipText
from codir_training.recipes import paper
from tests.backbones import write_siglip
from tests.pictures import OBJECTS, SCENES, encoded, picture, write_coco
from tests.serving import serving
from tests.training.launch import torchrun

QUICK = {"epochs": 60, "learning_rate": 0.06}


def test_train_on_two_processes_then_export_serve_upload_and_swap(coco, backbone, tmp_path):
    options = "--environments 16 --epochs 60 --learning-rate 0.06"
    paths = [coco, "--out", tmp_path / "run", "--backbone", backbone]
    assert torchrun("-m", "codir", "train", *paths, *options.split()).count("tag_f1") == 1

    exported = export(Checkpoint.load(tmp_path / "run"), tmp_path / "bundle", thin=False)
    with pytest.raises(InvalidInput, match="another trained model"):
        export(replace(Checkpoint.load(tmp_path / "run"), run="other"), tmp_path / "run", False)
    assert exported.id == Bundle.find(tmp_path / "run").id
    assert str(tmp_path.parent).encode() not in (exported.folder / "network.onnx").read_bytes()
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


@pytest.mark.parametrize("labels", [["<b>chien", "chat tigré"], ["a", "b", "c d", "é", "f"]])
def test_a_folder_per_class_gives_one_right_label_and_swaps(labels, backbone, trained, tmp_path):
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
    query = model.query(new[labels[0]], add=[labels[1].upper()], remove=[labels[0]])
    assert [x.label for x in query.edited_labels] == [labels[1]]
    stored = [model.readout.vector(x.factors, x.embedding) for x in new.values()]
    assert (stored @ query.vector).argmax() == 1

    report = (bundle.folder / "report.html").read_text("utf-8")
    assert labels[1] in report
    assert "<b>chien" not in report
    assert "http" not in report


@pytest.mark.parametrize(
    ("name", "context"),
    [("resnet18", "captions"), ("resnet101", "classes"), ("inception_v3", "classes")],
)
def test_each_of_the_papers_networks_trains_exports_and_serves(name, context, trained, tmp_path):
    from codir import Gallery

    photos = write_coco(tmp_path / "coco", 24)
    small = {"image_size": 75, "epochs": 1, "batch_size": 8, "pretrained": False}
    bundle = trained(photos, recipe="paper", backbone=name, context_from=context, **small)
    assert (bundle.manifest.methods, bundle.manifest.environments.source) == (["paper"], context)
    with Gallery.open(tmp_path / "data", model=str(bundle.folder)) as gallery:
        gallery.add([picture("cat"), picture("chair")])
        assert len(gallery.search(picture("dog"), replace={"dog": "cat"}, strict=False).hits) == 2
        with pytest.raises(InvalidInput, match="no method 'calibrated'"):
            gallery.classify(picture("dog"), method="calibrated")
        assert gallery.card().precision == "fp32"
    shutil.rmtree(bundle.folder)  # Hundreds of megabytes, which pytest would keep.


def test_algorithm_1_alone_teaches_a_network(coco, trained, monkeypatch):
    class Small(torch.nn.Sequential):  # A ResNet would take minutes to learn the same.
        size, width = 8, 64

        def __init__(self, *_):
            nn = torch.nn
            layers = nn.Conv2d(3, 64, 1), nn.ReLU(), nn.Conv2d(64, 64, 1), nn.AdaptiveMaxPool2d(1)
            super().__init__(Normalise(*IMAGENET), *layers, nn.Flatten())

    monkeypatch.setattr(paper, "Convnet", Small)
    options = {"recipe": "paper", "pretrained": False, "epochs": 40, "batch_size": 32}
    assert trained(coco, **options).manifest.scores["tag_map"] > 0.8  # Chance is about 0.3.


def test_export_refuses_a_graph_that_differs_from_pytorch():
    class Scale(torch.nn.Linear):
        def forward(self, x):
            return {"y": super().forward(x)}

    module, inputs = Scale(3, 2), torch.ones(2, 3)
    model = graphs.to_onnx(module, "x", inputs, int8=[])
    graphs.check(model, module, inputs)
    module.bias.data += 0.1
    with pytest.raises(CodirError, match="differ from PyTorch"):
        graphs.check(model, module, inputs)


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


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_a_thin_graph_gets_its_very_weights_back(precision, tmp_path):
    tower = SiglipText(Pretrained.find(str(write_siglip(tmp_path / "siglip"))))
    tokens, weights = tower.tokens(["a dog", "snow"]), tmp_path / "siglip/model.safetensors"
    whole = graphs.to_onnx(tower, "tokens", tokens, tower.int8_layers())
    thin = copy.deepcopy(whole)
    graphs.make_thin(thin, weights)
    assert thin.ByteSize() < whole.ByteSize() - 25_000
    save(whole, precision, tmp_path / "whole.onnx")
    assemble(thin, weights, precision, tmp_path / "thin.onnx")
    assert [*tmp_path.glob("thin.onnx.table-*")]
    sessions = (load(tmp_path / name, CPU) for name in ("whole.onnx", "thin.onnx"))
    assert_array_equal(*(x.run(None, {"tokens": tokens.numpy()}) for x in sessions))
