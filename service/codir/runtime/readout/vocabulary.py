"""The words that a bundle ships with their embeddings, and which of them name a photo.

The numbers here and in the facets were chosen on the tuning photos that docs/benchmarks.md names.
"""

import math
from collections.abc import Container, Iterator, Mapping
from functools import cached_property

import numpy as np

from codir.method.embeddings import centred
from codir.method.vectors import unit
from codir.runtime.bundle.manifest import Description
from codir.runtime.readout import backdrops
from codir.runtime.readout.labels import label_key

WORD_EMBEDDINGS = "word_meanings"  # Facet by facet: its words, and then its rivals.
RULES_VERSION = "2"  # Raise it when photos would get other words. Stored ones then get them too.

_SLOPE = 110  # From a cosine to a logit, about as in SigLIP itself.
_EASED = (
    0.012  # Floors and margins are this much lower for a photo in which the model sees nothing.
)
# A word's margin is its cosine less the photo's mean one. Some photos lie near every word, so a
# facet's best needs a margin too. A close second needs more, and there is no third.
_MARGIN, _SCENE_MARGINS = 0.075, {"place": 0.07, "weather": 0.06, "picture": 0.06}
_SECOND_MARGIN = 0.09
_SURE = 0.12  # The cosine from which the best word may overrule the model...
_BEHIND = 0.04  # ...on a label whose own lies this far behind,...
_CERTAIN = 0.9  # ...or which is no entry, such as `person`, and scores less than this.
# A word, and the label beside which it says nothing new.
_TWINS = {"sport": "sports", "road": "street", "coast": "beach", "dusk": "sunset"}


def twins(words: Container[str], labels: Container[str], marks: Container[str]) -> set[str]:
    """Return those of a photo's `words` that only repeat another of its `labels`, and have no mark.

    They are left out where labels are listed. Filters and counts still see them.
    """
    return {x for x, twin in _TWINS.items() if x in words and twin in labels and x not in marks}


class Vocabulary:
    """A bundle's zero-shot words, if any. An entry that is also a trained label only competes."""

    def __init__(self, description: Description, arrays: dict[str, np.ndarray]) -> None:
        self._arrays, self._facets = arrays, description.vocabulary
        self._labels = {label.name: label.parent for label in description.labels}
        self._groups = {*self._labels.values()}
        self._entries: list[str | None] = []  # None for a rival.
        self._spans: dict[str, slice] = {}
        self._parents: dict[str, str | None] = {}
        self._facet_of: dict[str, str] = {}
        for name, facet in self._facets.items():
            first = len(self._entries)
            self._entries += [*facet.words, *[None] * facet.rivals]
            self._spans[name] = slice(first, len(self._entries))
            self._parents |= facet.words
            self._facet_of |= dict.fromkeys(facet.words, name)
        self._parents |= self._labels
        self._rows = {name: row for row, name in enumerate(self._entries) if name}
        self._embeddings = arrays.get(WORD_EMBEDDINGS, np.zeros(0)).astype(np.float32)
        # Each word with its facet.
        self.facets = {x: facet for x, facet in self._facet_of.items() if x not in self._labels}
        self._backdrop_rows: dict[str, int] = {}
        if self.facets and description.backbone.name == backdrops.BACKBONE:
            # A word that is also a trained label has that label's spelling.
            rows = {label_key(name): row for name, row in self._rows.items()}
            self._backdrop_rows = {x: rows[label_key(x)] for x in backdrops.WORDS}

    def ancestors(self, name: str) -> Iterator[str]:
        while parent := self._parents.get(name):
            yield (name := parent)

    def facet(self, name: str) -> str | None:
        """Return the facet of a word, or of a trained label that is also an entry."""
        return self._facet_of.get(name)

    def embedding(self, name: str) -> np.ndarray:
        """Return an entry's embedding, (d,)."""
        return self._embeddings[self._rows[name]]

    @cached_property
    def directions(self) -> np.ndarray:
        """The entries' embeddings less their mean, at unit length, (entries, d)."""
        return unit(self._embeddings - self._embeddings.mean(axis=0))

    def nearest(self, text: np.ndarray) -> str | None:
        """Return the entry that is most like a text's embedding, or None if that is a rival."""
        return self._entries[np.vecdot(self._embeddings, text).argmax()] if self._entries else None

    def amended(self, own: Mapping[str, float], embedding: np.ndarray | None) -> dict[str, float]:
        """Return the model's `own` labels less near misses, plus words and parents, best first."""
        if not self.facets or embedding is None:
            return dict(own)
        embedding = embedding[: self._embeddings.shape[1]].astype(np.float32)
        # Not as a matrix product, which would wake BLAS's threads beside those of the network.
        cosines = np.vecdot(self._embeddings, embedding)
        mean = float(cosines.sum()) / len(cosines)
        words = self._named(cosines, mean, 0 if own else _EASED)
        missed = self._near_misses(own, words, cosines, embedding)
        for word, score in self._settings(cosines, mean).items():
            words[word] = max(words.get(word, 0), score)
        groups = {group for label in missed for group in self.ancestors(label)}
        dropped = missed | groups
        labels = {x: score for x, score in own.items() if x not in dropped}
        for label, score in (labels | words).items():
            for name in label, *self.ancestors(label):
                if label in words or name in groups:
                    labels[name] = max(labels.get(name, 0), own.get(name, 0), score)
        return dict(sorted(labels.items(), key=lambda item: -item[1]))

    def _named(self, cosines: np.ndarray, mean: float, eased: float) -> dict[str, float]:
        """Return each facet's best words with scores, if they fit nearly as well as any entry."""
        tops = np.maximum.reduceat(cosines, [span.start for span in self._spans.values()]).tolist()
        found, best = {}, max(tops)
        for (name, facet), top in zip(self._facets.items(), tops, strict=True):
            if top <= (cut := max(facet.floor - eased, best - facet.reach, top - facet.tie)):
                continue
            among = cosines[span := self._spans[name]]
            margins = _SCENE_MARGINS.get(name, _MARGIN), _SECOND_MARGIN
            rows = (span.start + (among > cut).nonzero()[0]).tolist()
            words = [(cosines[row], x) for row in rows if (x := self._entries[row]) in self.facets]
            for (cosine, word), margin in zip(sorted(words, reverse=True), margins, strict=False):
                if word and cosine - mean > margin - eased:
                    found[word] = _score(cosine - (facet.floor - eased))
        return found

    def _settings(self, cosines: np.ndarray, mean: float) -> dict[str, float]:
        """Return the words for what lies behind the subject, with scores."""
        if not self._backdrop_rows:
            return {}
        margins = (cosines[[*self._backdrop_rows.values()]] - mean).tolist()
        leads = backdrops.backdrops(dict(zip(self._backdrop_rows, margins, strict=True)))
        return {word: _score(lead) for word, lead in leads.items() if word in self.facets}

    def _near_misses(
        self,
        own: Mapping[str, float],
        words: Mapping[str, float],
        cosines: np.ndarray,
        embedding: np.ndarray,
    ) -> set[str]:
        """Return the objects that the model seems to have taken the best word's thing for.

        A true second object lies far behind the best word too. But then the model's labels account
        for how the photo looks.
        """
        word, top = self._entries[cosines.argmax()], cosines.max()
        if not own or word not in words or top <= _SURE:
            return set()
        spared = {*self._groups, *(x for name in words for x in self.ancestors(name))}
        if not (suspects := own.keys() - spared):
            return set()
        scores = np.array([own.get(label, 0) for label in self._labels], np.float32)
        centred_embedding = centred(embedding, self._arrays["embedding_centre"])
        explained = centred_embedding @ unit(scores @ self._arrays["label_looks"])
        facet = self.facets[word or ""]

        def missed(label: str) -> bool:
            kin, other = self._facets[facet].overrules
            if label not in self._rows:
                return explained < other and own[label] < _CERTAIN
            limit = kin if self._facet_of[label] == facet else other
            return explained < limit and top - cosines[self._rows[label]] > _BEHIND

        return set(filter(missed, suspects))


def _score(lead: float) -> float:
    """Return a word's score from its lead over its threshold, which orders different photos."""
    return max(round(1 / (1 + math.exp(-_SLOPE * lead)), 2), 0.51)
