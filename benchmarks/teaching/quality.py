"""Teach each kind of photo from five marks, and score the label on the unmarked photos.

    python -m benchmarks.teaching.quality WORK KINDS [--others PHOTOS] [--model NAME]

KINDS holds sets, such as things/ and places/, each with a folder for each kind. The other photos
lie around them, and always count as wrong. WORK is the data folder to fill, or one that has them.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

from benchmarks.printing import show
from codir import Gallery
from codir.runtime.imaging import walk


def add(gallery, folder):
    return list(dict.fromkeys(x.id for x in gallery.add(walk.photos(folder)).results))


def f1(gallery, truth, marked):
    """A repeat of a photo has its id, and then a dash."""
    found = {x.id for x in gallery.library.images(must="kind")}
    found, truth = ({x for x in ids if x.partition("-")[0] not in marked} for ids in (found, truth))
    return 2 * len(found & truth) / (len(found) + len(truth))


def taught_and_reviewed(gallery, ids, examples):
    """The photos of the review count, as they do for the user."""
    gallery.teach("kind", yes=examples)
    first = f1(gallery, ids, examples)
    for _ in range(2):
        asked = {x.id for x in gallery.review("kind").images}
        gallery.teach("kind", yes=asked & set(ids), no=asked - set(ids))
    last = f1(gallery, ids, examples)
    gallery.delete_label("kind")
    return first, last


@contextmanager
def scratch_gallery(gallery):
    model = gallery.core.model.bundle.folder
    with tempfile.TemporaryDirectory() as folder, Gallery.open(folder, model) as scratch:
        yield scratch


def in_library(gallery, scratch, ids, examples, own, others):
    """In a library of `own` photos of the kind, repeated if need be, and `others`."""
    chosen = [*islice(cycle([*examples, *(x for x in ids if x not in examples)]), own), *others]
    names = [f"{id}-{n}" if id in chosen[:n] else id for n, id in enumerate(chosen)]
    with gallery.core.database.read() as source, scratch.core.write() as records:
        for record in records.after(0, 10_000):
            records.delete(record)
        for id, name in zip(chosen, names, strict=True):
            record = source.by_id(id)
            content = replace(record.content, hash=sha256(name.encode()).hexdigest())
            records.save(replace(record, id=name, content=content, sources=()), b"")
    scratch.teach("kind", yes=examples)
    score = f1(scratch, names[:own], examples)
    scratch.delete_label("kind")
    return score


def suggested(gallery, kinds):
    """Which kinds are offered as a group that is nine tenths theirs."""
    groups = [set(x.ids) for x in gallery.suggestions(limit=100).groups]
    return len(groups), {
        kind: any(len(x & set(ids)) >= 0.9 * len(x) for x in groups) for kind, ids in kinds.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("kinds", type=Path)
    parser.add_argument("--others", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    scores = defaultdict(list)
    with Gallery.open(options.work, options.model) as gallery, scratch_gallery(gallery) as scratch:
        if options.others:
            add(gallery, options.others)
        kinds = {x: add(gallery, x) for x in sorted(options.kinds.glob("*/*/"))}
        everything = sorted(x.id for x in gallery.library.images())
        groups, offered = suggested(gallery, kinds)
        for number, (kind, ids) in enumerate(kinds.items()):
            chance = random.Random(number)
            examples = chance.sample(ids, 5)
            others = chance.sample([x for x in everything if x not in ids], 500)
            scores[kind.parent.name].append(
                [
                    *taught_and_reviewed(gallery, ids, examples),
                    in_library(gallery, scratch, ids, examples, 10, others[:20]),
                    in_library(gallery, scratch, ids, examples, 500, others),
                    offered[kind],
                ]
            )
    show(
        f"{len(everything):,} photos, {groups} suggestions",
        ["set", "five marks", "reviewed", "30 photos", "half of 1,000", "suggested"],
        [
            [name, *(f"{mean(x):.3f}" for x in zip(*rows, strict=True))]
            for name, rows in scores.items()
        ],
    )


if __name__ == "__main__":
    main()
