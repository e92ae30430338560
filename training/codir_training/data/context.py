"""Context labels: what environments are made of."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from codir.runtime.bundle.manifest import ContextSource
from codir_training.data.photos import LabelledPhoto, PhotoSet


@dataclass(frozen=True, eq=False)
class Context:
    """The labels that environments are made of, and which photo has which."""

    source: ContextSource
    labels: list[str]
    carried: np.ndarray  # (n, n_l): which photo has which label.
    known: np.ndarray  # (n,): False where a photo has no caption to tell.


def caption_words(photo: LabelledPhoto) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", " ".join(photo.captions).lower())) - ENGLISH_STOP_WORDS


def from_captions(photos: Sequence[LabelledPhoto], n_l: int) -> Context:
    """Return the n_l commonest caption words. Dropping stop words replaces the paper's tagger."""
    counts = Counter(word for photo in photos for word in sorted(caption_words(photo)))
    labels = [word for word, _ in counts.most_common(n_l)]
    known = np.array([bool(photo.captions) for photo in photos])
    return Context("captions", labels, carried(photos, labels), known)


def carried(photos: Sequence[LabelledPhoto], words: list[str]) -> np.ndarray:
    """Return which photo's captions have which word, (photos, words)."""
    columns = {word: column for column, word in enumerate(words)}
    found = np.zeros((len(photos), len(words)), bool)
    for row, photo in zip(found, photos, strict=True):
        row[[columns[word] for word in caption_words(photo) & columns.keys()]] = True
    return found


def from_classes(photos: PhotoSet) -> Context:
    names = [label.name for label in photos.labels]
    return Context("classes", names, photos.truth(), np.ones(len(photos.photos), bool))
