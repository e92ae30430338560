"""Add copies of some photos to a collection, and see which pairs are found.

    python -m benchmarks.duplicates DATA [--copies 300]

DATA is a data folder of real photos, and is left as it is. A pair is right if one is a copy that
was made here from the other, so the collection's own duplicates count as wrong.
"""

import argparse
import random
import shutil
import tempfile
import time
from io import BytesIO
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.printing import show
from codir import Gallery
from codir.store.records import embeddings

CHANGES = ("resized", "recompressed", "cropped", "all three")


def copy_of(picture, change, chance):
    """At 40 to 90% of its size; at a JPEG quality of 30 to 70; less up to 8% on each side."""
    if change in ("cropped", "all three"):
        margins = np.array([chance.uniform(0, 0.08) for _ in range(4)])
        box = (margins * [1, 1, -1, -1] + [0, 0, 1, 1]) * (picture.size * 2)
        picture = picture.crop(tuple(box.round()))
    if change in ("resized", "all three"):
        scale = chance.uniform(0.4, 0.9)
        picture = picture.resize([round(scale * side) for side in picture.size])
    quality = chance.randint(30, 70) if change in ("recompressed", "all three") else 90
    picture.save(file := BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def found_by_codir(gallery):
    pairs, cursor = set(), ""
    while cursor is not None:
        page = gallery.duplicates(cursor=cursor)
        for group in page.groups:
            pairs |= set(combinations(sorted(x.id for x in group.images), 2))
        cursor = page.next
    return pairs


def found_by_embedding(gallery, made):
    """The nearest pairs by the backbone's embedding, cut where that gives it its best F1."""
    with gallery._database.read() as records:
        page = embeddings.after(records, 0, 20_000)
        ids = [x.id for _, x in sorted(records.by_numbers(page.numbers.tolist()).items())]
    size = gallery._model.readout.background.shape[1]
    values = page.values[:, :size].astype(np.float32)
    cosines = np.triu(values @ values.T, 1)
    nearest = np.unravel_index(np.argsort(-cosines, axis=None)[: 5 * len(made)], cosines.shape)
    pairs = [tuple(sorted((ids[a], ids[b]))) for a, b in zip(*nearest, strict=True)]
    right = np.cumsum([pair in made for pair in pairs])
    return set(pairs[: 1 + np.argmax(right / (len(made) + 1 + np.arange(len(pairs))))])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--copies", type=int, default=300)
    parser.add_argument("--wrong", type=Path, help="A folder for pictures of the wrong pairs.")
    options = parser.parse_args()
    chance, made = random.Random(0), {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        Gallery.open(shutil.copytree(options.data, Path(scratch, "data"))) as gallery,
    ):
        ids = sorted(x.id for x in gallery.library.images())
        for number, id in enumerate(chance.sample(ids, options.copies)):
            change = CHANGES[number % len(CHANGES)]
            picture = Image.open(BytesIO(gallery.preview(id)))
            gallery.put(f"{id}-copy", copy_of(picture, change, chance))
            made[id, f"{id}-copy"] = change
        began = time.perf_counter()
        found = {"codir": found_by_codir(gallery)}
        each = (time.perf_counter() - began) / (len(ids) + len(made))
        found["the embedding alone"] = found_by_embedding(gallery, made)
        for number, pair in enumerate(found["codir"] - made.keys() if options.wrong else ()):
            for id in pair:
                (options.wrong / f"{number}-{id}.jpg").write_bytes(gallery.preview(id))
    title = f"{len(ids):,} photos and {len(made)} copies, {1000 * each:.1f} ms for each"
    kinds = [{pair for pair in made if made[pair] == change} for change in CHANGES]
    rows = [
        [name, f"{len(x & made.keys()) / len(x):.3f}"]
        + [f"{len(x & wanted) / len(wanted):.3f}" for wanted in (made.keys(), *kinds)]
        for name, x in found.items()
    ]
    show(title, ["", "precision", "recall", *CHANGES], rows)


if __name__ == "__main__":
    main()
