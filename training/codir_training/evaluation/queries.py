"""What searches are judged on: swaps that have an answer, and words that describe a scene."""

from typing import NamedTuple

import numpy as np

from codir_training.data.context import Context
from codir_training.evaluation.metrics import photo_f1

_ECHO = 0.45  # A word whose F1 with one object reaches this names the object, not the scene.


class Swap(NamedTuple):
    photo: int
    old: int
    new: int


def choose_swaps(objects: np.ndarray, parents: np.ndarray, most: int = 1000) -> list[Swap]:
    """Return one seeded swap a photo, within a group, to a set of objects that another photo has.

    `objects` is (photos, labels). Where photos can have several, those with one are too easy.
    """
    rng = np.random.default_rng(0)
    shown = [frozenset(np.flatnonzero(row).tolist()) for row in objects]
    known, fewest = set(shown), min(2, max(map(len, shown)))
    swaps: list[Swap] = []
    for photo in rng.permutation(len(shown)):
        options = [
            Swap(photo, old, new)
            for old in sorted(shown[photo])
            for new in np.flatnonzero(parents == parents[old]).tolist()
            if new not in shown[photo] and shown[photo] - {old} | {new} in known
        ]
        if options and len(shown[photo]) >= fewest:
            swaps.append(options[rng.integers(len(options))])
        if len(swaps) == most:
            break
    return swaps


def scene_words(words: Context, objects: np.ndarray) -> np.ndarray:
    """Return which of the context labels, (n_l,), do more than name one of the `objects`."""
    captioned = objects[words.known].T
    return np.array(
        [photo_f1(captioned, x).max() < _ECHO for x in words.carried[words.known].T], bool
    )
