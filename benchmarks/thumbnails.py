"""What reading a HEIC from its thumbnail does to tags and vectors.

    python -m benchmarks.thumbnails COCO [--model small] [--photos 1000]

Each test photo is tagged as it is, and again as the thumbnail that a phone would embed of it.
"""

import argparse
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.printing import show
from codir.method.vectors import unit
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Model
from codir_training.data import read_photos
from codir_training.evaluation.figures import Evaluator
from tests.runtime.imaging.files import heic

QUALITY = 50  # At this, x265 spends as many bytes as an iPhone did on the same thumbnail.


def thumbnail(image):
    small = image.resize((320, 240), Image.Resampling.BICUBIC)
    return Image.open(BytesIO(heic(small, thumbnails=(), quality=QUALITY)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--photos", type=int, default=1000)
    args = parser.parse_args()
    model, coco = Model(Bundle.find(args.model)), read_photos(args.coco, purpose="test")
    coco = replace(coco, photos=coco.photos[: args.photos])
    with threadpool_limits(1, "blas"):
        images = (photo.open() for photo in coco.photos)
        pairs = [(model.encode(image), model.encode(thumbnail(image))) for image in images]
        whole, rough = (Evaluator(model.readout, coco, x, None) for x in zip(*pairs, strict=True))
    before, after = whole.tagging.figures(), rough.tagging.figures()
    show(args.model, ["", "photo", "thumbnail"], ([x, before[x], after[x]] for x in before))
    cosines = (unit(whole.vectors) * unit(rough.vectors)).sum(axis=1)
    itself = (rough.vectors @ whole.vectors.T).argmax(axis=1) == np.arange(len(pairs))
    row = [float(np.median(cosines)), float(cosines.min()), float(itself.mean())]
    show("Its vector", ["median cosine to the photo's", "least", "finds the photo first"], [row])


if __name__ == "__main__":
    main()
