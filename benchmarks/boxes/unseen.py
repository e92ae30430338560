"""Boxes around ten objects that the model was trained without.

    python -m benchmarks.boxes.unseen COCO WORK [--copies 1]

The ten lose their labels, boxes and caption words, and `accurate`'s recipe runs on the rest. WORK
keeps that model and a collection of the captioned test photos, so a second run only measures.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.boxes.measures import search_scores, teaching_rows, word_rows
from benchmarks.edits.library import Library
from benchmarks.printing import show
from codir import Gallery
from codir.method import regions
from codir.runtime.bundle.files import MANIFEST, Bundle
from codir.runtime.readout.labels import Labels
from codir_training.data import read_photos


def choose_ten(photos):
    """By lot, one from each of ten groups, among the objects with 50 training photos or more."""
    labels, rng = Labels(photos.labels), np.random.default_rng(0)
    common = photos.truth().sum(axis=0) >= 50
    groups = rng.permutation(np.flatnonzero(labels.is_group))[:10]
    return [
        labels.names[rng.choice(np.flatnonzero(common & (labels.parents == x)))] for x in groups
    ]


def without(photos, names):
    naming = re.compile(rf"\b({'|'.join(' '.join(names).split())})(e?s)?\b", re.IGNORECASE)
    kept = [
        replace(
            photo,
            labels=tuple(x for x in photo.labels if x not in names),
            boxes=tuple(x for x in photo.boxes if x.label not in names),
            captions=tuple(naming.sub("", x) for x in photo.captions),
        )
        for photo in photos.photos
    ]
    return replace(photos, photos=kept, labels=[x for x in photos.labels if x.name not in names])


def train_model(photos, out, copies):
    from codir_training.options import Options
    from codir_training.run import train
    from codir_training.world import join

    options = Bundle.find("accurate").manifest.training.options | {"copies": copies}
    with join() as world:
        train(photos, out, Options(**options), world)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--copies", type=int, default=2, help="of each training photo")
    args = parser.parse_args()
    photos, test = read_photos(args.coco), read_photos(args.coco, purpose="test")
    ten, model = choose_ten(photos), args.work / "without-ten"
    print("Held out:", ", ".join(ten))
    if not (model / MANIFEST).exists():
        train_model(without(photos, ten), model, args.copies)
    with Gallery.open(args.work / "data", model) as gallery:
        gallery.add(x.path for x in test.photos if x.captions)
        library = Library(gallery, test)
        rows = search_scores(library, ten, 10)
        # The vocabulary has names for some of the ten, and a thing of your own may have none.
        with patch.object(regions, "_WORD_SHARE", 0):
            rows.append(["a box, without the vocabulary", *search_scores(library, ten, 10)[0][1:]])
        show("Search", ["query", "queries", "mAP@10"], rows)
        header = ["taught from five", "labels", "average precision", "F1"]
        show("Teaching", header, teaching_rows(library, ten, 3))
        header = ["a photo that", "number", "centre on a true object", "overlap (IoU)"]
        show("Boxes drawn, by word", header, word_rows(library, ten, 25))


if __name__ == "__main__":
    main()
