"""Where in a photo a label's thing is: its heat map, and a box."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from codir.gallery import previews
from codir.gallery.collection import Collection
from codir.gallery.inputs import Loaded
from codir.gallery.labels.taxonomy import Taxonomy
from codir.method.boxes import Box, around_peak, coverage
from codir.runtime.patches import Patches
from codir.store.records.record import Record


class Place(NamedTuple):
    """Where a thing is."""

    heatmap: np.ndarray
    box: Box

    @classmethod
    def of(cls, heatmap: np.ndarray | None) -> Self | None:
        """Return the place that a heat map shows, if there is one."""
        return None if heatmap is None else cls(heatmap, around_peak(heatmap))

    def fields(self) -> dict[str, list]:
        """Return the `heatmap` and the `box` of an answer."""
        return {"heatmap": self.heatmap.astype(float).round(3).tolist(), "box": [*self.box]}


def stored_patches(collection: Collection, record: Record) -> Patches:
    """Run the network on a stored image's preview, since nothing of its patches is stored."""
    preview = previews.preview(collection, record.id)
    return collection.model.patches(Loaded.of(preview, collection.settings).picture().image)


def place(
    taxonomy: Taxonomy, patches: Patches, label: str, marked: Sequence[Box] = ()
) -> Place | None:
    """Return where a label is, or None if the model cannot tell. Its `marked` boxes come first."""
    if marked:
        heatmap = np.max([coverage(box, patches.grid) for box in marked], axis=0)
        return Place(heatmap, max(marked, key=lambda box: box.area))
    readout = taxonomy.readout
    if label in taxonomy.words:
        return Place.of(
            patches.direction_heatmap(readout.name_embedding(label) - readout.mean_text)
        )
    if label in taxonomy.taught:
        probe = taxonomy.taught[label].probe
        return Place.of(patches.direction_heatmap(probe.classifier[:-1])) if probe else None
    return Place.of(patches.label_heatmap(label))
