"""How near `accurate`'s INT8 towers come to the publisher's own model and processor in float32."""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoProcessor

from benchmarks.edits.texts import descriptions
from benchmarks.looks import backbone_embeddings
from benchmarks.printing import show
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Model
from codir_training.data import read_photos

COUNT = 40


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    images = [x.open() for x in read_photos(parser.parse_args().coco).photos[:COUNT]]
    model, texts = Model(Bundle.find("accurate")), [*descriptions().values()][:COUNT]
    backbone = model.description.backbone
    publishers, prepare = (
        kind.from_pretrained(backbone.name, revision=backbone.revision)
        for kind in (AutoModel, AutoProcessor)
    )
    lower = [text.lower() for text in texts]
    inputs = prepare(images, lower, padding="max_length", max_length=64, return_tensors="pt")
    with torch.inference_mode():
        theirs = publishers(**inputs)
    cosines = {
        "photos": np.vecdot(
            backbone_embeddings(model.readout, [*map(model.encode, images)]),
            theirs.image_embeds.numpy(),
        ),
        "texts": np.vecdot([model.text.embed(x) for x in texts], theirs.text_embeds.numpy()),
    }
    rows = ([name, float(x.mean()), float(x.min())] for name, x in cosines.items())
    show("Cosine to the publisher's embeddings", ["", "mean", "least"], rows)


if __name__ == "__main__":
    main()
