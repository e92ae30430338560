"""Swaps to words that training never saw, beside embedding arithmetic on the same backbone.

Ten objects lose their labels, boxes and caption words, and `accurate`'s recipe runs on the rest.
Each swap then replaces a known object with one of the ten, by word. The arithmetic's weight is
chosen on held-out training photos, as the model's own weights were.
"""

import argparse
import re
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch

from benchmarks.looks import backbone_embeddings
from benchmarks.printing import show
from codir.runtime.bundle.cache import Cache
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Encoding
from codir.runtime.readout.labels import Labels
from codir.runtime.readout.query import build_query
from codir.runtime.readout.readout import Readout
from codir.runtime.readout.terms import PROMPT, read_terms
from codir.runtime.text import TextTower
from codir.settings import Settings
from codir_training.data import read_photos
from codir_training.evaluation.metrics import photo_f1
from codir_training.features import Features
from codir_training.networks.frozen import BackboneOutput
from codir_training.options import Options
from codir_training.recipes import default, ranking
from codir_training.run import describe
from codir_training.world import join

WEIGHTS = 0.5, 1, 1.5, 2, 3, 5
MOST_SWAPS = 1000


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


class Contest:
    """Every swap within a group to one of `unseen` whose answer some other photo holds."""

    def __init__(self, readout, tower, photos, encodings: list[Encoding], unseen):
        self.readout, self.tower, self.labels = readout, tower, Labels(photos.labels)
        self.encodings = encodings
        self.looks = backbone_embeddings(readout, encodings)
        self.vectors = np.array([readout.vector(x.factors, x.embedding) for x in encodings])
        self.tagged = np.array([readout.present(readout.scores(x.factors)) for x in encodings])
        self.objects = photos.truth() & ~self.labels.is_group
        shown = [frozenset(np.flatnonzero(row)) for row in self.objects]
        known, parents, news = set(shown), self.labels.parents, [*map(self.labels.row, unseen)]
        swaps = [
            (photo, old, new)
            for photo, has in enumerate(shown)
            for old in sorted(has - {*news})
            for new in news
            if parents[old] == parents[new] and len(has) > 1 and new not in has
            if has - {old} | {new} in known
        ]
        self.swaps = np.random.default_rng(0).permutation(swaps)[:MOST_SWAPS]

    def codir(self, photo, old, new):
        terms = read_terms(self.readout.labels, self.tower, [new], [old])
        return self.vectors @ build_query(self.readout, self.encodings[photo], terms).vector

    def arithmetic(self, weight):
        def scores(photo, old, new):
            plus, minus = (self.tower.embed(PROMPT.format(word)) for word in (new, old))
            return self.looks @ (self.looks[photo] + weight * (plus - minus))

        return scores

    def judge(self, scores, filtered):
        """Precision, F1 of all the objects, and F1 of those that the swap should leave alone."""
        first = []
        for photo, old, new in self.swaps:
            found = scores(photo, self.labels.names[old], self.labels.names[new])
            if filtered:
                found[self.tagged[:, self.readout.labels.row(self.labels.names[old])]] = -np.inf
            found[photo] = -np.inf
            first.append(self.objects[found.argmax()])
        (photos, old, new), each = self.swaps.T, np.arange(len(self.swaps))
        first, wanted = np.array(first), self.objects[photos]
        precision = (first[each, new] & ~first[each, old]).mean()
        wanted[each, old], wanted[each, new] = False, True
        whole = photo_f1(first, wanted).mean()
        wanted[each, new] = first[each, new] = first[each, old] = False
        return [float(x) for x in (precision, whole, photo_f1(first, wanted).mean())]


def encode(network, readout, photos, world):
    features = Features.of(network.backbone, copies=1)
    features.extract(network.backbone, photos.photos, world)
    for photo in photos.photos:
        seen = BackboneOutput(**{k: torch.tensor(x)[None] for k, x in features.read(photo).items()})
        critics = network.head(seen).critics()[0].detach().numpy()
        appearance, patches = np.split(ranking.embedding(features, photo), 2)
        embedding = readout.space.embedding({"appearance": appearance, "patches": patches})
        yield Encoding(readout.factors(critics), embedding, None)


def contests(coco, world):
    """On held-out training photos, and on the test photos."""
    photos, test = read_photos(coco), read_photos(coco, purpose="test")
    accurate, unseen = Bundle.find("accurate"), choose_ten(photos)
    print("Held out:", ", ".join(unseen))
    options = Options(**accurate.manifest.training.options)
    tower = TextTower(accurate, Cache(Settings.read().cache_dir))
    tower.embed = cache(tower.embed)
    with tempfile.TemporaryDirectory() as scratch:
        network, learned = default.learn(without(photos, unseen), options, world, Path(scratch))
    description = describe(network, learned, options, "without ten")
    trial, final = (Readout(description, x) for x in (learned.trial_arrays, learned.arrays))
    held = replace(photos, photos=[photos.photos[i] for i in learned.task.held])
    return (
        Contest(trial, tower, held, learned.trial, unseen),
        Contest(final, tower, test, list(encode(network, final, test, world)), unseen),
    )


def rows(held, test):
    for filtered, how in (False, "strict=false"), (True, "strict"):
        yield [f"codir, {how}", *test.judge(test.codir, filtered)]
    yield ["arithmetic, weight 1", *test.judge(test.arithmetic(1), False)]
    for filtered, how in (False, ""), (True, ", with codir's filter on the old label"):
        best = max(WEIGHTS, key=lambda x: sum(held.judge(held.arithmetic(x), filtered)[:2]))
        yield [
            f"arithmetic, best weight ({best}){how}",
            *test.judge(test.arithmetic(best), filtered),
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    coco = parser.parse_args().coco
    with join() as world:
        held, test = contests(coco, world)
    header = ["", "precision", "F1 of the objects", "F1 of the other objects"]
    show(f"{len(test.swaps)} swaps to unseen words", header, rows(held, test))


if __name__ == "__main__":
    main()
