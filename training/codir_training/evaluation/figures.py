"""Scoring a model's tags and searches on labelled photos, with the service's own read-out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from codir.errors import InvalidInput
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Encoding, Model
from codir.runtime.readout.query import CANDIDATES, Intent, build_query
from codir.runtime.readout.readout import Readout
from codir.settings import Settings
from codir_training.data import read_photos
from codir_training.data.context import from_captions
from codir_training.data.photos import LabelledPhoto, PhotoSet
from codir_training.evaluation.metrics import LabelScore, Tagging, photo_f1
from codir_training.evaluation.queries import Swap, choose_swaps, scene_words
from codir_training.world import World

_SCENE_WORDS = 300


class MethodScores(BaseModel):
    figures: dict[str, float]
    labels: list[LabelScore]


def evaluate(name: str, source: Path, split: str | None, device: str) -> dict[str, MethodScores]:
    """Score the model `name` on the photos at `source`, by method, the default first."""
    photos = read_photos(source, split, purpose="test")
    model = Model(Bundle.find(name), Settings.read(device=device))
    with threadpool_limits(1, "blas"):  # Its threads would fight the network's.
        photos, encodings = encode_all(model, photos)
        each = {
            x: Evaluator(model.readout, photos, encodings, x) for x in model.description.methods
        }
        return {
            k: MethodScores(figures=x.figures(), labels=x.tagging.by_label())
            for k, x in each.items()
        }


def encode_all(model: Model, photos: PhotoSet) -> tuple[PhotoSet, list[Encoding]]:
    """Return the readable photos and their encodings."""
    world = World()
    if not any(label.name in model.readout.labels for label in photos.labels):
        raise InvalidInput(f"The model knows none of the labels in {photos.name}.")

    def encode(photo: LabelledPhoto) -> Encoding | None:
        try:
            return model.encode(photo.open())
        except InvalidInput as error:
            world.say(f"Skipped. {error}")
            return None

    with ThreadPoolExecutor(model.workers) as pool:
        found = list(world.track(pool.map(encode, photos.photos), "Tagging", len(photos.photos)))
    readable = [photo for photo, done in zip(photos.photos, found, strict=True) if done]
    if not readable:
        raise InvalidInput(f"None of the photos in {photos.name} can be read.")
    return replace(photos, photos=readable), [x for x in found if x]


class Evaluator:
    """Scores one read-out method's tags and swaps on photos that are already encoded."""

    def __init__(
        self, readout: Readout, photos: PhotoSet, encodings: Sequence[Encoding], method: str | None
    ) -> None:
        self.readout, self.method, self.photos = readout, method, photos.photos
        self.encodings, self.factors = encodings, [x.factors for x in encodings]
        self.vectors = np.array([readout.vector(x.factors, x.embedding) for x in encodings])
        labels, truth = readout.labels, photos.truth(readout.labels)
        scores = np.array([readout.scores(x, method) for x in self.factors])
        present = np.array([readout.present(x, method) for x in scores])
        self.tagging = Tagging(labels.names, labels.is_group, truth, scores, present)
        self.objects = truth & ~labels.is_group
        # A strict search filters on the stored labels, which are the default method's.
        self.stored = np.array([readout.present(readout.scores(x)) for x in self.factors])
        words = from_captions(photos.photos, _SCENE_WORDS)
        self.captioned = words.known
        self.scenes = words.carried[:, scene_words(words, self.objects)]

    def figures(self) -> dict[str, float]:
        """Return the scores for tags, plain searches, and swaps with and without the filter."""
        figures = self.tagging.figures()
        if swaps := choose_swaps(self.objects, self.readout.labels.parents):
            plain = [self.search(swap.photo) for swap in swaps]
            figures |= self.judge("nn", swaps, plain, edited=False)
            for name, strict in ("swap", True), ("unfiltered", False):
                figures |= self.judge(name, swaps, [self.swapped(x, strict) for x in swaps])
        return {name: round(value, 3) for name, value in figures.items()}

    def swapped(self, swap: Swap, strict: bool) -> np.ndarray:
        """Return the hits of a swap, which are filtered by their labels if it is `strict`."""
        names = self.readout.labels.names
        allowed = self.stored[:, swap.new] & ~self.stored[:, swap.old] if strict else True
        return self.search(swap.photo, [names[swap.new]], [names[swap.old]], allowed)

    def search(
        self,
        photo: int,
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        allowed: np.ndarray | bool = True,
    ) -> np.ndarray:
        """Return the first 20 hits of an exact search."""
        intent = Intent(self.encodings[photo], add, remove)
        query = build_query(self.readout, intent, method=self.method)
        others = np.flatnonzero((np.arange(len(self.vectors)) != photo) & allowed)
        hits = others[np.argsort(-(self.vectors @ query.vector)[others])][:CANDIDATES]
        if query.rescore and len(hits):
            hits = hits[np.argsort(-query.rescore([self.factors[i] for i in hits]))]
        return hits[:20]

    def judge(
        self, name: str, swaps: list[Swap], results: list[np.ndarray], edited: bool = True
    ) -> dict[str, float]:
        """Return precision, object F1 and scene F1 of the `results`, under the prefix `name`."""
        wanted = self.objects[[swap.photo for swap in swaps]]
        first = np.array([self.objects[hits[:1]].any(axis=0) for hits in results])
        figures = {}
        if edited:
            (_, old, new), each = np.transpose(swaps), np.arange(len(swaps))
            wanted[each, old], wanted[each, new] = False, True
            figures[f"{name}_precision"] = float((first[each, new] & ~first[each, old]).mean())
        figures[f"{name}_object_f1"] = float(photo_f1(first, wanted).mean())
        scenes = [
            self._scene_f1(swap.photo, hits)
            for swap, hits in zip(swaps, results, strict=True)
            if self.captioned[swap.photo]
        ]
        return figures | ({f"{name}_scene_f1": float(np.mean(scenes))} if scenes else {})

    def _scene_f1(self, photo: int, hits: np.ndarray) -> float:
        """Return the mean F1 of scene words between a photo and its first three captioned hits."""
        captioned = hits[self.captioned[hits]][:3]
        return (
            photo_f1(self.scenes[captioned], self.scenes[photo], both_empty=0).mean()
            if len(captioned)
            else 0.0
        )
