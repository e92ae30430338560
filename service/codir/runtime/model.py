"""A bundle, running: photos in, factors and queries out. Safe to share between threads."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from codir.runtime.bundle.cache import Cache
from codir.runtime.bundle.files import Bundle
from codir.runtime.bundle.manifest import Card, Facts
from codir.runtime.engines.choice import open_engine
from codir.runtime.readout.query import Intent, Query, build_query
from codir.runtime.readout.readout import Readout
from codir.runtime.readout.space import Encoding
from codir.runtime.text import TextTower
from codir.settings import Settings

# The outputs that an encoding is made of. A paper's network lacks the last two.
_ENCODED = ("critics", "appearance", "patches")


def squash(image: Image.Image, size: int) -> np.ndarray:
    """Resize an image to a network's input, (size, size, 3) in uint8, without cropping it."""
    return np.array(image.resize((size, size), Image.Resampling.BICUBIC))


class Model:
    """Encodes photos with a bundle's network, and holds its read-out and its text tower."""

    def __init__(self, bundle: Bundle, settings: Settings | None = None) -> None:
        settings = settings or Settings.read()
        cache = Cache(settings.cache_dir)
        self.bundle, self.description = bundle, bundle.manifest
        self.readout = Readout(bundle.manifest, bundle.arrays)
        self.text = TextTower(bundle, cache) if bundle.manifest.text else None
        self._engine = open_engine(bundle, settings.device, cache)
        self.workers, self.output_names = self._engine.workers, self._engine.output_names
        # A native library sets itself up in its first call, under a lock of its own, and may call
        # Python meanwhile. A second thread that holds the GIL would wait for that lock for good.
        self.encode(Image.new("RGB", (1, 1)))

    def card(self) -> Card:
        """Return what `GET /model` tells of this model and its engine."""
        known = self.description
        return Card(
            **known.model_dump(include={*Facts.model_fields}),
            backbone=known.backbone.name,
            trained_on=known.training.data,
            context=known.ranking.context,
            look=self.readout.keeps_embeddings,
            words=len(self.readout.vocabulary.facets),
            text_tower=self.text.state() if self.text else None,
            provider=self._engine.provider,
            precision=self._engine.precision,
        )

    def encode(
        self, image: Image.Image, rank: int | None = None, *, extras: Sequence[str] = ()
    ) -> Encoding:
        """Run the network on an `image`, and compress its critics to factors of this `rank`.

        `extras` names other outputs to bring back, such as `heatmaps`. One that this network lacks
        is left out.
        """
        names = [x for x in self.output_names if x in _ENCODED or x in extras]
        outputs = self._engine.run(squash(image, self.description.image_size), names)
        embedding = self.readout.space.embedding(outputs)
        factors = self.readout.factors(outputs["critics"], rank)
        return Encoding(factors, embedding, {x: outputs[x] for x in extras if x in outputs})

    def query(
        self,
        photo: Encoding | None,
        *,
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        context: float | None = None,
        method: str | None = None,
    ) -> Query:
        """Return the query for a `photo` with the model's labels to `add` and to `remove`."""
        return build_query(self.readout, Intent(photo, add, remove), context, method)
