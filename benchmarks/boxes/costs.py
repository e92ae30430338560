"""What `accurate` costs beside another release's copy of it: time, a record's size, and answers.

    python -m benchmarks.boxes.costs OLD_BUNDLE PHOTOS

The two take turns on each photo and on each text, and the times are medians.
"""

import argparse
import time
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.printing import show
from codir.method.boxes import Box
from codir.runtime.bundle.files import Bundle
from codir.runtime.imaging import walk
from codir.runtime.model import Model
from codir.runtime.text import PROMPT

COUNT = 60


def timed(work, items, models):
    """Each model's median milliseconds, and its answers."""
    times, answers = [[] for _ in models], [[] for _ in models]
    for item in items:
        for model, own_times, own_answers in zip(models, times, answers, strict=True):
            began = time.perf_counter()
            own_answers.append(work(model, item))
            own_times.append(1000 * (time.perf_counter() - began))
    return [*map(median, times)], answers


def record_size(model, encoding):
    vector = model.readout.vector(encoding.factors, encoding.embedding)
    return len(encoding.factors.to_bytes()) + encoding.embedding.nbytes + vector.nbytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("photos", type=Path)
    args = parser.parse_args()
    models = [Model(Bundle.find(name)) for name in (args.old, "accurate")]
    images = [Image.open(x).convert("RGB") for x in islice(walk.photos(args.photos), COUNT)]
    texts = [PROMPT.format(x) for x in models[0].readout.labels.names[:COUNT]]
    photo_ms, encodings = timed(Model.encode, images, models)
    text_ms, meanings = timed(lambda model, text: model.text.embed(text), texts, models)
    sizes = [record_size(model, x[0]) for model, x in zip(models, encodings, strict=True)]
    rows = {"a photo, ms": photo_ms, "a text, ms": text_ms, "a record's numbers, bytes": sizes}
    show("Costs", ["", "old", "new", "ratio"], ([x, a, b, b / a] for x, (a, b) in rows.items()))

    looks = [
        models[0].readout.centred_embedding(np.array([x.embedding for x in own]))
        for own in encodings
    ]
    cosines = {"photos, centred": np.vecdot(*looks), "texts": np.vecdot(*np.array(meanings))}
    rows = ([name, float(x.mean()), float(x.min())] for name, x in cosines.items())
    show("Cosine of the old embedding and the new", ["", "mean", "least"], rows)

    direction, patches = meanings[1][0], [*map(models[1].patches, images)]
    more = {
        "pooling a box": lambda _, x: x.embedding([Box(0.2, 0.2, 0.6, 0.6)]),
        "the first word's heat map": lambda _, x: x.direction_heatmap(direction),
    }
    rows = ([name, timed(work, patches, [None])[0][0]] for name, work in more.items())
    show("Beside the run of the network", ["", "ms"], rows)


if __name__ == "__main__":
    main()
