"""Searches by a model, beside those by its backbone's embedding alone, which a rival would use.

    python -m benchmarks.looks COCO KINDS [--model small]

KINDS has a folder for each set, such as things/ and places/, and in it a folder of photos for each
kind that the model has no label for. They are searched for among COCO's test photos.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.printing import show
from codir.method.vectors import unit
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Encoding, Model
from codir.runtime.readout.readout import Readout
from codir_training.data import read_photos
from codir_training.data.photos import LabelledPhoto, PhotoSet
from codir_training.evaluation.figures import Evaluator, encode_all
from codir_training.evaluation.queries import choose_swaps


class EmbeddingAlone(Evaluator):
    """A strict swap still has the model's labels to filter by."""

    def __init__(self, model: Model, photos: PhotoSet, encodings: Sequence[Encoding]) -> None:
        super().__init__(model.readout, photos, encodings, None)
        self.embeddings = backbone_embeddings(model.readout, encodings)

    def search(self, photo, add=(), remove=(), allowed=True):
        others = np.flatnonzero((np.arange(len(self.embeddings)) != photo) & allowed)
        return others[np.argsort(-self.embeddings[others] @ self.embeddings[photo])][:20]


def backbone_embeddings(readout: Readout, encodings: Sequence[Encoding]) -> np.ndarray:
    stored = np.array([x.embedding for x in encodings], np.float32)
    return unit(stored[:, : readout.background.shape[1]])


def kind_rows(model: Model, encodings: Sequence[Encoding], kinds: np.ndarray):
    """`kinds`, (photos, 2), has each photo's set and kind, which are empty for COCO's."""
    vectors = np.array([model.readout.vector(x.factors, x.embedding) for x in encodings])
    embeddings = backbone_embeddings(model.readout, encodings)

    def figures(photo: int) -> list[float]:
        query, same = model.query(encodings[photo]), (kinds == kinds[photo]).all(axis=1)
        ours, theirs = vectors @ query.vector, embeddings @ embeddings[photo]
        ours[photo] = theirs[photo] = -np.inf
        precisions = [same[np.argsort(-x)[:10]].mean() for x in (ours, theirs)]
        return [*precisions, *(x.max() < query.close for x in (ours, ours[kinds[:, 0] == ""]))]

    for name in sorted({*kinds[:, 0]} - {""}):
        found = [figures(photo) for photo in np.flatnonzero(kinds[:, 0] == name)]
        yield [name, *np.mean(found, axis=0).tolist()]


def coco_rows(model: Model, photos: PhotoSet, encodings: Sequence[Encoding]):
    each = (
        Evaluator(model.readout, photos, encodings, None),
        EmbeddingAlone(model, photos, encodings),
    )
    ours, theirs = (x.figures() for x in each)
    yield from ([name, ours[name], theirs[name]] for name in ours if not name.startswith("tag"))
    swaps, names = (
        choose_swaps(each[0].objects, model.readout.labels.parents),
        each[0].tagging.names,
    )
    firsts = [[x.swapped(swap, strict=True)[:1].tolist() for swap in swaps] for x in each]
    yield ["different first hits of the swaps", *(len({y[0] for y in x if y}) for x in firsts)]

    def warned(photo: int, hits: Sequence[int], **edit: list[str]) -> bool:
        query = model.query(encodings[photo], **edit)
        return bool(len(hits) and each[0].vectors[hits[0]] @ query.vector < query.close)

    plain = [warned(x.photo, each[0].search(x.photo)) for x in swaps]
    edited = [
        warned(x.photo, hits, add=[names[x.new]], remove=[names[x.old]])
        for x, hits in zip(swaps, firsts[0], strict=True)
    ]
    yield ["unedited searches warned that nothing is close", float(np.mean(plain)), ""]
    yield ["swaps warned so", float(np.mean(edited)), ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("kinds", type=Path)
    parser.add_argument("--model", default="small")
    args = parser.parse_args()
    model, coco = Model(Bundle.find(args.model)), read_photos(args.coco, purpose="test")
    others = [LabelledPhoto(path, ()) for path in sorted(args.kinds.glob("*/*/*.jpg"))]
    with threadpool_limits(1, "blas"):
        coco, found = encode_all(model, coco)
        others, more = encode_all(model, replace(coco, photos=others))
        kinds = [("", "")] * len(found) + [x.path.parts[-3:-1] for x in others.photos]
        header = ["set", "precision@10", "embedding alone", "warned", "warned among COCO's alone"]
        show("Kinds without a label", header, kind_rows(model, found + more, np.array(kinds)))
        show("COCO", ["figure", "codir", "embedding alone"], coco_rows(model, coco, found))


if __name__ == "__main__":
    main()
