"""What each term of the default recipe's loss buys, on the photos that have captions.

The structured critic's own p is scored, with no calibration and a cut of 0.4.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.printing import show
from codir_training.data import read_photos
from codir_training.evaluation.metrics import Tagging
from codir_training.features import Features
from codir_training.loop import in_order
from codir_training.networks.backbones import frozen_backbone
from codir_training.options import Options
from codir_training.recipes.head import FeatureExamples, LossWeights, backbone_output, fit_head
from codir_training.task import Task, given_context
from codir_training.world import World, join

VARIANTS = {
    "Algorithm 1 alone": LossWeights(classes=0, boxes=0, counts=0),
    "with the likelihoods": LossWeights(boxes=0),
    "with the boxes too (the default)": LossWeights(),
    "the default without Algorithm 1": LossWeights(fisher=0),
}


def captioned(coco: Path, purpose: str, options: Options, world: World) -> FeatureExamples:
    photos = read_photos(coco, purpose=purpose)
    photos = replace(photos, photos=[x for x in photos.photos if x.captions])
    backbone = frozen_backbone(options.backbone)
    features = Features.of(backbone, copies=1)
    features.extract(backbone, photos.photos, world)
    return FeatureExamples(Task.of(photos, given_context(photos, options), options), features)


def figures(
    train: FeatureExamples,
    test: FeatureExamples,
    options: Options,
    world: World,
    weights: LossWeights,
) -> list[float]:
    fitted, scored = (np.arange(len(x.task.truth)) for x in (train, test))
    with tempfile.TemporaryDirectory() as folder:
        head, _ = fit_head(train, fitted, options, world, Path(folder, "fit.pt"), weights)
    with torch.inference_mode():
        batches = in_order(test, scored, world)
        p = np.vstack([head(backbone_output(batch)).logits.sigmoid().cpu() for batch in batches])
    labels = test.task.labels
    found = Tagging(labels.names, labels.is_group, test.task.truth, p, p > 0.4).figures()
    return [found["tag_f1"], found["tag_map"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    coco, options = parser.parse_args().coco, Options.of()
    with join() as world:
        train, test = (captioned(coco, x, options, world) for x in ("train", "test"))
        rows = ([name, *figures(train, test, options, world, x)] for name, x in VARIANTS.items())
        show("The loss", ["loss", "tag F1", "mAP"], rows)


if __name__ == "__main__":
    main()
