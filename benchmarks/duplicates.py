"""Add copies of some photos to a collection, and see which pairs are found.

    python -m benchmarks.duplicates DATA [--copies 300] [--templates 6] [--seed 1000]

DATA is a data folder of real photos, and is left as it is. A pair is right if one is a copy that
was made here from the other, so the collection's own duplicates count as wrong.

Look-alikes are added as files: for each template, three versions that differ in one or three digits
or in their stars, and a copy of two of them. The constants were chosen with `--seed 0`.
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
from tests import look_alikes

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


def add_look_alikes(gallery, folder, seeds, chance):
    """Index look-alikes and copies of them. Return each id's kind, and the pairs of copies."""
    folder.mkdir()
    for kind, draw in look_alikes.KINDS.items():
        for seed in seeds:
            for number in range(3):
                picture, name = draw(seed, number, 1 + seed % 2 * 2), f"{kind}-{seed}-{number}"
                picture.save(folder / f"{name}.jpg", quality=90)
                if number:
                    copy = copy_of(picture, CHANGES[(seed // 2 * 2 + number) % 4], chance)
                    (folder / f"{name}-copy.jpg").write_bytes(copy)
    gallery.index(folder)
    ids = {
        Path(x.name).stem: x.id
        for x in gallery.library.images()
        if any(Path(path).is_relative_to(folder) for path in x.sources)
    }
    pairs = {tuple(sorted((ids[x], ids[f"{x}-copy"]))) for x in ids if f"{x}-copy" in ids}
    return {id: name.split("-")[0] for name, id in ids.items()}, pairs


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
    with gallery.core.database.read() as records:
        page = embeddings.after(records, 0, 20_000)
        ids = [x.id for _, x in sorted(records.by_numbers(page.numbers.tolist()).items())]
    size = gallery.core.model.readout.background.shape[1]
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
    parser.add_argument("--templates", type=int, default=6, help="Of each kind of look-alike.")
    parser.add_argument("--seed", type=int, default=1000)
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
        seeds = range(options.seed, options.seed + options.templates)
        kind_of, pairs = add_look_alikes(gallery, Path(scratch, "files").resolve(), seeds, chance)
        made |= dict.fromkeys(pairs, "a look-alike's")
        began = time.process_time()
        found = {"codir": found_by_codir(gallery)}
        each = (time.process_time() - began) / (len(ids) + options.copies + len(kind_of))
        found["the embedding alone"] = found_by_embedding(gallery, made)
        for number, pair in enumerate(found["codir"] - made.keys() if options.wrong else ()):
            for id in pair:
                (options.wrong / f"{number}-{id}.jpg").write_bytes(gallery.preview(id))
    title = f"{len(ids):,} photos and {len(made)} copies, {1000 * each:.1f} ms of CPU each"
    kinds = [{pair for pair in made if made[pair] == change} for change in CHANGES]
    rows = [
        [name, f"{len(x & made.keys()) / len(x):.3f}"]
        + [f"{len(x & wanted) / len(wanted):.3f}" for wanted in (made.keys(), *kinds)]
        for name, x in found.items()
    ]
    show(title, ["", "precision", "recall", *CHANGES], rows)
    rows = []
    for kind in look_alikes.KINDS:
        ids = {id for id in kind_of if kind_of[id] == kind}
        wanted, *given = ({x for x in y if ids & {*x}} for y in (pairs, *found.values()))
        counts = [len(y) for x in given for y in (x & wanted, x - wanted)]
        rows.append([kind, len(ids) - len(wanted), len(wanted), *counts])
    header = [f"{name}: {x}" for name in found for x in ("copies found", "wrong pairs")]
    show("Look-alikes", ["", "pictures", "copies", *header], rows)


if __name__ == "__main__":
    main()
