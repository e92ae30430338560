"""What the box on a query photo points at."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from codir.gallery import locating
from codir.gallery.labels.taxonomy import Taxonomy
from codir.method import regions
from codir.method.boxes import Box, coverage
from codir.runtime.patches import Patches
from codir.runtime.readout.space import Region

_NAMED = 0.5  # The chance from which the box is said to hold a label.


@dataclass(frozen=True, eq=False)
class BoxedThing:
    """The thing in a search's box."""

    box: Box
    region: Region
    labels: list[str]  # The names that it seems to have, the most telling first: `Rex`, `dog`.

    @property
    def label(self) -> str | None:
        """The name that the answer gives it."""
        return next(iter(self.labels), None)

    @classmethod
    def of(
        cls,
        taxonomy: Taxonomy,
        patches: Patches,
        box: Box,
        doubtful: Mapping[str, float],
        labels: Mapping[str, float],
        marked: Mapping[str, list[Box]],
    ) -> Self:
        """Return what is in a `box`.

        The photo has its effective `labels`, some `doubtful` ones, and `marked` boxes.
        """
        names = taxonomy.readout.labels.names
        region = patches.region(box, np.array([labels.get(x, doubtful.get(x, 0)) for x in names]))
        best = int(region.labels.argmax())
        # Without an embedding, the likeliest label is all that there is to go by.
        least = _NAMED if region.embedding is not None else _NAMED / 2
        label = names[best] if region.labels[best] > least else None
        chances = {
            x: _chance(taxonomy, patches, box, x, score, marked.get(x, []))
            for x, score in labels.items()
            if taxonomy.is_thing(x) and (x in marked or x not in taxonomy.objects)
        }
        fitting = sorted((x for x in chances if chances[x] > _NAMED), key=lambda x: -chances[x])
        kinds = {x for word in fitting for x in taxonomy.ancestors(word)}
        # A box on your dog Rex holds `Rex`, one on any labrador a `dog`, and on a fox a `fox`.
        own = [x for x in fitting if x in marked] + [x for x in fitting if x in taxonomy.taught]
        own += [label] if label else [x for x in fitting if x not in kinds][:1]
        return cls(box, region, [*dict.fromkeys(own)])


def _chance(
    taxonomy: Taxonomy, patches: Patches, box: Box, label: str, score: float, marked: list[Box]
) -> float:
    """Return the chance that the `box` holds one label, whatever else it may hold."""
    if (found := locating.place(taxonomy, patches, label, marked)) is None:
        return 0
    [odds] = regions.odds_in_box(
        np.array([score]), found.heatmap[None], coverage(box, patches.grid)
    )
    return odds / (1 + odds)
