import shutil

import pytest
import torch

from codir.errors import InvalidInput
from codir_training.networks.pixels import IMAGENET, Normalise
from codir_training.recipes import paper
from tests.pictures import picture, write_coco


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
