"""One photo, patch by patch: what is in a box, and where a thing is."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from codir.method import regions
from codir.method.boxes import Box, coverage
from codir.method.vectors import unit
from codir.runtime.pooling import Pooler
from codir.runtime.readout.readout import Readout
from codir.runtime.readout.space import Encoding, Region

OUTPUTS = "heatmaps", "tokens"  # Of the network. An older bundle's has no tokens.


class Patches:
    """Reads an encoding with the network's `OUTPUTS`. A heat map is (grid, grid), up to 1."""

    def __init__(self, readout: Readout, pooler: Pooler | None, encoding: Encoding) -> None:
        self.encoding, self._readout, self._pooler = encoding, readout, pooler
        self._heatmaps = encoding.extras["heatmaps"]
        self.grid = self._heatmaps.shape[1]

    def label_heatmap(self, label: str) -> np.ndarray:
        """Return where the network looks for one of its own labels."""
        return self._heatmaps[self._readout.labels.row(label)]

    def direction_heatmap(self, direction: np.ndarray) -> np.ndarray | None:
        """Return where the photo fits a `direction` among the centred embeddings, (d,).

        It is None if the bundle cannot pool.
        """
        if self._patch_embeddings is None or self.encoding.embedding is None:
            return None
        # Some blank patches gather the whole photo, and would fit whatever that does.
        whole = self._readout.centred_embedding(self.encoding.embedding)
        direction = direction - (direction @ whole) * whole
        return regions.heatmap(
            (self._patch_embeddings @ unit(direction)).reshape(self.grid, self.grid)
        )

    def embedding(self, boxes: Sequence[Box]) -> np.ndarray | None:
        """Return the mean embedding of what is in the `boxes`, (d,), if the bundle can pool."""
        if self._pooler is None:
            return None
        masks = np.array([coverage(box, self.grid).ravel() for box in boxes])
        return unit(self._pooler.embed(self.encoding.extras["tokens"], masks).sum(axis=0))

    def region(self, box: Box, scores: np.ndarray) -> Region:
        """Return what is in a `box`, given the photo's label `scores`, (n_c,)."""
        odds = regions.odds_in_box(scores, self._heatmaps, coverage(box, self.grid))
        odds[self._readout.labels.is_group] = 0
        return Region(odds / (1 + odds.sum()), self.embedding([box]))

    @cached_property
    def _patch_embeddings(self) -> np.ndarray | None:
        """Each patch's own embedding, (patches, d). Patches that were merged are pooled once."""
        if self._pooler is None:
            return None
        tokens = self.encoding.extras["tokens"]
        rows = [token.tobytes() for token in tokens]
        first, places = np.unique([*map(rows.index, rows)], return_inverse=True)
        return self._pooler.embed(tokens[first], np.eye(len(first), dtype=np.float32))[places]
