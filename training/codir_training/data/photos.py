"""A set of labelled photos, whatever it was read from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from codir.errors import UnreadableFile
from codir.runtime.bundle.manifest import KnownLabel
from codir.runtime.imaging.decoding import decode
from codir.runtime.readout.labels import Labels

_MOST_HELD_OUT = 10_000  # More would cost memory and time, and calibrate no better.


class Box(NamedTuple):
    """Where a label is, as shares of the photo's width and height."""

    label: str
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    labels: tuple[str, ...]
    captions: tuple[str, ...] = ()
    boxes: tuple[Box, ...] = ()

    def open(self) -> Image.Image:
        """Decode the photo exactly as the service would."""
        try:
            return decode(self.path.read_bytes(), str(self.path)).image
        except OSError as error:
            raise UnreadableFile(f"Cannot read {self.path}: {error.strerror}.") from error


@dataclass(frozen=True)
class PhotoSet:
    name: str
    photos: list[LabelledPhoto]
    labels: list[KnownLabel]
    exclusive: bool = False
    warnings: Sequence[str] = ()  # What the reader passed over or merged.

    def truth(self, labels: Labels | None = None) -> np.ndarray:
        """Return which photo has which of `labels` (by default the set's own), groups included."""
        labels = labels or Labels(self.labels)
        spellings = {name for photo in self.photos for name in photo.labels}
        rows = {name: labels.row(name) for name in spellings if name in labels}
        truth = np.zeros((len(self.photos), len(labels.names)), bool)
        for present, photo in zip(truth, self.photos, strict=True):
            present[[rows[name] for name in photo.labels if name in rows]] = True
        for member in np.flatnonzero(labels.parents >= 0):
            truth[:, labels.parents[member]] |= truth[:, member]
        return truth

    def without_unused_labels(self) -> Self:
        used = np.flatnonzero(self.truth().any(axis=0))
        return replace(self, labels=[self.labels[i] for i in used])


def hold_out(truth: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the photos to fit on and the fifth to hold out, which share the rare labels."""
    rarest = np.where(truth, truth.sum(axis=0), np.inf).argmin(axis=1)
    rarest[~truth.any(axis=1)] = -1
    groups = defaultdict(list)
    for photo in np.random.default_rng(seed).permutation(len(truth)):
        groups[rarest[photo]].append(photo)
    step = max(5, len(truth) // _MOST_HELD_OUT)
    held = np.sort([photo for group in groups.values() for photo in group[2::step]]).astype(int)
    return np.setdiff1d(np.arange(len(truth)), held), held
