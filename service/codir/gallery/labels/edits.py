"""A search's edits on taught labels. They are no rows of the factors, and move the look instead."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from codir.errors import InvalidInput
from codir.gallery.labels.taxonomy import Taxonomy


@dataclass(frozen=True, eq=False)
class SplitEdits:
    add: list[str]  # The words that are left for the model...
    remove: list[str]
    added: list[str]  # ...and the taught labels.
    removed: list[str]
    # Asked to go, but an added label brings them: "a heron instead of the bird".
    spared: list[str]
    shift: np.ndarray | None

    @classmethod
    def of(cls, taxonomy: Taxonomy, add: list[str], remove: list[str]) -> Self:
        def label(word: str) -> str | None:
            # Only a text side takes words that are no labels. Otherwise this names the nearest.
            unknown = taxonomy.readout.description.text and word not in taxonomy.labels
            return None if unknown else taxonomy.spelled(word)

        def taught(words: list[str]) -> list[str]:
            return list(dict.fromkeys(x for x in map(label, words) if x and x in taxonomy.taught))

        def rest(words: list[str], taken: list[str]) -> list[str]:
            return [word for word in words if label(word) not in taken]

        added, removed = taught(add), taught(remove)
        if both := set(added) & set(removed):
            raise InvalidInput(
                f"'{min(both)}' is both added and removed. Leave it out of one side."
            )
        lessons = {name: taxonomy.taught[name].lesson for name in added + removed}
        brought = {x for name in added for x in taxonomy.ancestors(name)}
        brought |= {x for name in added if (lesson := lessons[name]) for x in lesson.implied}
        spared = list(dict.fromkeys(x for x in map(label, remove) if x and x in brought))
        removed = [name for name in removed if name not in spared]
        moves = [
            lesson.centre if name in added else -lesson.centre
            for name in added + removed
            if (lesson := lessons[name])
        ]
        shift = np.sum(moves, axis=0) if moves else None
        return cls(rest(add, added), rest(remove, removed + spared), added, removed, spared, shift)
