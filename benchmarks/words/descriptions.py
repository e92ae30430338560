"""Short descriptions of COCO's 80 objects that avoid their names: do they find the objects?

The descriptions are model-written, once, and were not revised for their scores. The photos'
features come from the training cache, which runs the service's own INT8 graph.
"""

import argparse
import csv
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.printing import show
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Model

CAPTIONS = 500


def descriptions():
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        found = {row["label"]: row["description"] for row in csv.DictReader(file, delimiter=";")}
    assert not any(word in text.lower() for name, text in found.items() for word in name.split())
    return found


def main():
    from benchmarks.looks import backbone_embeddings
    from benchmarks.words.open_swaps import encode
    from codir_training.data import read_photos
    from codir_training.export.bundle import restore
    from codir_training.export.checkpoint import Checkpoint
    from codir_training.world import join

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    photos = read_photos(parser.parse_args().coco, purpose="test")
    model = Model(Bundle.find("accurate"))
    model.text.embed = cache(model.text.embed)
    with join() as world:
        found = list(
            encode(restore(Checkpoint.load(model.bundle.folder)), model.readout, photos, world)
        )
    vectors = np.array([model.readout.vector(x.factors, x.embedding) for x in found])
    looks, truth = backbone_embeddings(model.readout, found), photos.truth(model.readout.labels)
    captions = [(i, x.captions[0]) for i, x in enumerate(photos.photos) if x.captions][:CAPTIONS]

    def figures(scores):
        def precision(label, text):
            return truth[np.argsort(-scores(text))[:5], model.readout.labels.row(label)].mean()

        return [
            np.mean([precision(*pair) for pair in descriptions().items()]),
            np.mean([precision(label, label) for label in descriptions()]),
            np.mean([scores(caption).argmax() == photo for photo, caption in captions]),
        ]

    rows = [
        ["codir", *figures(lambda text: vectors @ model.query(None, text=text).vector)],
        ["the embedding alone", *figures(lambda text: looks @ model.text.embed(text))],
    ]
    header = ["", "precision@5 of a description", "of the name", "a caption finds its photo first"]
    show("Free text", header, rows)


if __name__ == "__main__":
    main()
