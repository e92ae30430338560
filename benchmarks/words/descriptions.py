"""Short descriptions of COCO's 80 objects that avoid their names: do they find the objects?

The descriptions are model-written, once, and were not revised for their scores. The photos'
embeddings come from the training cache, which runs the service's own INT8 graph.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks.printing import show
from codir.runtime.bundle import Bundle
from codir.runtime.model import Model
from codir_training.data import read_photos
from codir_training.features import Features
from codir_training.networks.backbones import frozen_backbone
from codir_training.words import embeddings
from codir_training.world import join


def descriptions():
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        found = {row["label"]: row["description"] for row in csv.DictReader(file, delimiter=";")}
    assert not any(word in text.lower() for name, text in found.items() for word in name.split())
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    model, photos = Model(Bundle.find("accurate")), read_photos(args.coco, args.split)
    backbone = frozen_backbone("siglip2-base")
    features = Features.of(backbone, copies=1)
    with join() as world:
        features.extract(backbone, photos.photos, world)
    looks, truth = embeddings(features, photos), photos.truth(model.labels)

    def precision(label, text):
        words = model.query(None, text=text).vector[-looks.shape[1] :]
        return truth[np.argsort(-looks @ words)[:5], model.labels.row(label)].mean()

    described = {label: precision(label, text) for label, text in descriptions().items()}
    named = [precision(label, label) for label in described]
    rows = [["a description", np.mean([*described.values()])], ["the name", np.mean(named)]]
    show("Free text", ["query", "precision@5"], rows)
    print("\nBelow 0.5:", ", ".join(label for label, share in described.items() if share < 0.5))


if __name__ == "__main__":
    main()
