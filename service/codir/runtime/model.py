"""A bundle, running: photos in, factors and queries out. Safe to share between threads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from codir.method.factors import Factors
from codir.runtime.bundle import Bundle
from codir.runtime.manifest import Card, Facts
from codir.runtime.query import Query, build_query
from codir.runtime.reader import Reader
from codir.runtime.session import open_network
from codir.runtime.text import TextTower
from codir.runtime.wishes import read_wishes


@dataclass(frozen=True, eq=False)
class Encoding:
    factors: Factors
    embedding: np.ndarray | None  # The backbone's own, in float16, if the model has a text side.
    heatmaps: np.ndarray | None  # (labels, height, width), in the manifest's order, peaks at 1.


def squash(image: Image.Image, size: int) -> np.ndarray:
    """A network's input, (size, size, 3) in uint8. No crop, so that nothing at the edge is lost."""
    return np.array(image.resize((size, size), Image.Resampling.BICUBIC))


class Model(Reader):
    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        super().__init__(bundle.manifest, bundle.arrays())
        self.bundle = bundle
        self._network = open_network(bundle, device)
        self.text = TextTower(bundle) if bundle.manifest.text else None
        self.workers = self._network.workers

    def card(self) -> Card:
        known = self.description
        return Card(
            **known.model_dump(include={*Facts.model_fields}),
            backbone=known.backbone.name,
            trained_on=known.training.data,
            context=known.ranking.context,
            provider=self._network.provider,
            precision=self._network.precision,
        )

    def encode(self, image: Image.Image, rank: int | None = None) -> Encoding:
        outputs = self._network.run(squash(image, self.description.image_size))
        embedding = outputs["appearance"].astype(np.float16) if self.text else None
        return Encoding(self.factors(outputs["critics"], rank), embedding, outputs.get("heatmaps"))

    def query(
        self,
        factors: Factors | None,
        *,
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        text: str | None = None,
        context: float | None = None,
        method: str | None = None,
    ) -> Query:
        wishes = read_wishes(self.labels, self.text, add, remove, text)
        return build_query(self, factors, wishes, context, method)
