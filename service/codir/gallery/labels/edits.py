"""Edits on words and taught labels, which have no factor rows and shift the embedding instead."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from codir.errors import InvalidInput
from codir.gallery.labels.taxonomy import Taxonomy


@dataclass(frozen=True, eq=False)
class SplitEdits:
    """A search's edits, split into those that the model makes and those that it does not know."""

    add: list[str]  # What is left for the model...
    remove: list[str]
    added: list[str]  # ...and the vocabulary's words and the taught labels.
    removed: list[str]
    # Asked to go, but an added label brings them: "a heron instead of the bird".
    spared: list[str]
    # Among `remove` only for the ranking: the bird that goes with a heron that is swapped out.
    implied: list[str]
    shift: np.ndarray | None

    def word_vector(self, taxonomy: Taxonomy) -> np.ndarray | None:
        """Return what the added words add to the search vector: as much as free text would.

        A shift alone loses to the photo's scene wherever no filter holds the word.
        """
        readout = taxonomy.readout
        words = [readout.vocabulary.direction(x) for x in self.added if x in taxonomy.words]
        weight = readout.description.ranking.words
        return readout.embedding_query(weight * np.sum(words, axis=0)) if words else None

    @classmethod
    def of(cls, taxonomy: Taxonomy, add: list[str], remove: list[str]) -> Self:
        """Split the words to `add` and to `remove` by their origin, and sum the shift."""

        def label_of(word: str) -> str | None:
            # Only a text side takes words that are no labels. Otherwise this names the nearest.
            unknown = taxonomy.readout.description.text and word not in taxonomy.labels
            return None if unknown else taxonomy.spelled(word)

        def outside_model(words: list[str]) -> list[str]:
            labels = dict.fromkeys(filter(None, map(label_of, words)))
            return [x for x in labels if taxonomy.origin(x) != "model"]

        def without(words: list[str], taken: list[str]) -> list[str]:
            return [word for word in words if label_of(word) not in taken]

        added, removed = outside_model(add), outside_model(remove)
        if both := set(added) & set(removed):
            raise InvalidInput(
                f"'{min(both)}' is both added and removed. Leave it out of one side."
            )
        probes = {name: label.probe for name, label in taxonomy.taught.items() if label.probe}
        brought = {x for name in added for x in taxonomy.ancestors(name)}
        brought |= {x for name in added if name in probes for x in probes[name].implied}
        spared = list(dict.fromkeys(x for x in map(label_of, remove) if x and x in brought))
        removed = [name for name in removed if name not in spared]
        directions = {name: probe.centroid for name, probe in probes.items()}
        directions |= {
            x: taxonomy.readout.vocabulary.shift(x) for x in added + removed if x in taxonomy.words
        }
        shifts = [
            directions[x] if x in added else -directions[x]
            for x in added + removed
            if x in directions
        ]
        shift = np.sum(shifts, axis=0) if shifts else None
        named = brought | set(map(label_of, add + remove))
        above = {
            x
            for name in removed
            if add and name in taxonomy.words
            for x in taxonomy.ancestors(name)
        }
        implied = sorted(above & taxonomy.objects - named)
        left = without(remove, removed + spared) + implied
        return cls(without(add, added), left, added, removed, spared, implied, shift)
