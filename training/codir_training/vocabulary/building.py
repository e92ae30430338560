"""The vocabulary as a bundle holds it, fitted around the labels that were trained."""

import json

import numpy as np

from codir.errors import InvalidInput
from codir.runtime.bundle.manifest import Facet
from codir.runtime.readout.labels import label_key
from codir_training.data.photos import PhotoSet
from codir_training.networks.pretrained import Pretrained
from codir_training.options import Options
from codir_training.vocabulary.embeddings import text_embeddings
from codir_training.vocabulary.source import read_source
from codir_training.world import World


def check(options: Options) -> None:
    """Refuse --vocabulary unless the backbone has a text tower."""
    if options.recipe == "default":
        config = Pretrained.find(options.backbone).file("config.json")
        if json.loads(config.read_bytes()).get("model_type") == "siglip":
            return
    raise InvalidInput("--vocabulary needs a text side. Add --backbone siglip2-base.")


def build(options: Options, photos: PhotoSet, world: World) -> tuple[dict[str, Facet], np.ndarray]:
    """Return the vocabulary's facets and embeddings. A word that is a label takes its spelling."""
    source, own = read_source(), {label_key(x.name): x.name for x in photos.labels}

    def spelled(word: str) -> str:
        return own.get(label_key(word), word)

    def parent(word: str | None) -> str | None:
        # Where a photo has one label at most, no word may bring a second.
        cut = word is None or (photos.exclusive and label_key(word) in own)
        return None if cut else spelled(word or "")

    facets = {
        name: facet.model_copy(
            update={"words": {spelled(x): parent(y) for x, y in facet.words.items()}}
        )
        for name, facet in source.facets.items()
    }
    meanings = text_embeddings(Pretrained.find(options.backbone), source.texts, world)
    return facets, meanings.astype(np.float16)
