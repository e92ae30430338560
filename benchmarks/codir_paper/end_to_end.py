"""ResNet-18 trained end to end from ImageNet weights, as CoDiR (class) or as BXENT (single).

Both get the same photos, crops, steps and rates, and set thresholds on the same photos. The CoDiR
run is `codir train --recipe paper`, scored at rank 5 through its exported bundle.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from benchmarks.codir_paper.common import CrossEntropy, tag_scores
from benchmarks.printing import show
from codir.method.templates import fit_thresholds
from codir.runtime.model import Model
from codir.runtime.readout.labels import Labels
from codir_training.data import read_photos
from codir_training.data.photos import PhotoSet
from codir_training.data.views import View
from codir_training.evaluation.figures import encode_all
from codir_training.loop import fit, in_order
from codir_training.networks.dense import Convnet
from codir_training.options import Options
from codir_training.recipes.paper import PixelExamples, parameter_groups
from codir_training.run import train
from codir_training.stamps import fingerprint
from codir_training.task import Task, given_context
from codir_training.world import World, join


def codir(
    photos: PhotoSet, test: PhotoSet, options: Options, world: World, out: Path
) -> np.ndarray:
    bundle = train(photos, out, options, world)
    assert bundle is not None
    model = Model(bundle)
    return np.array(
        [model.readout.present(model.readout.scores(x.factors)) for x in encode_all(model, test)[1]]
    )


def bxent(
    photos: PhotoSet, test: PhotoSet, options: Options, world: World, out: Path
) -> np.ndarray:
    task = Task.of(photos, given_context(photos, options), options)
    torch.manual_seed(options.seed)
    backbone = Convnet(options.backbone, options.image_size, pretrained=True)
    head = nn.Linear(backbone.width, len(photos.labels))
    head.bias.data = torch.tensor(task.truth[task.fitted].mean(axis=0)).float().logit(eps=1e-4)
    model, examples = nn.Sequential(backbone, head), PixelExamples(task, backbone.size)
    groups = parameter_groups(backbone, head, options)
    fit(
        CrossEntropy(model, "pixels"),
        groups,
        examples,
        task.fitted,
        options,
        world,
        out / f"{fingerprint(options)}.pt",
    )

    @torch.inference_mode()
    def logits(photos: PhotoSet, chosen: np.ndarray) -> np.ndarray:
        batches = in_order(partial(_whole_photo, photos, backbone.size), chosen, world)
        return np.vstack([model(x["pixels"]).cpu() for x in batches])

    known = task.fitted[::3]
    thresholds = fit_thresholds(logits(photos, known), task.truth[known])
    return logits(test, np.arange(len(test.photos))) > thresholds


def _whole_photo(photos: PhotoSet, size: int, i: int, _: int | None) -> dict[str, np.ndarray]:
    return {"pixels": View().pixels(photos.photos[i].open(), size)}


def commonest(train: np.ndarray, photos: int) -> np.ndarray:
    """The same labels for every photo: as many of the commonest as do best in training."""
    places = np.argsort(np.argsort(-train.sum(axis=0)))
    best = max(range(1, 10), key=lambda n: tag_scores((places < n)[None], train)[0])
    return np.tile(places < best, (photos, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("method", choices=["codir", "bxent"])
    parser.add_argument("--image-size", type=int, default=128)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--out", type=Path, help="a folder to keep, so that a run can be resumed")
    args = parser.parse_args()
    photos, test = read_photos(args.coco), read_photos(args.coco, purpose="test")
    options = Options.of(
        "paper", context_from="classes", image_size=args.image_size, epochs=args.epochs
    )
    with join() as world, tempfile.TemporaryDirectory() as scratch:
        method = {"codir": codir, "bxent": bxent}[args.method]
        present = method(photos, test, options, world, args.out or Path(scratch))
    truth = test.truth(Labels(photos.labels))
    guesses = {args.method: present, "commonest labels": commonest(photos.truth(), len(truth))}
    rows = ([name, *tag_scores(x, truth)] for name, x in guesses.items())
    show("ResNet-18, end to end", ["method", "F1", "precision", "recall"], rows)


if __name__ == "__main__":
    main()
