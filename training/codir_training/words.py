"""Model-labelled context words, so that photos without captions teach the environments too."""

from importlib.resources import files

import numpy as np

from codir.method.vectors import unit
from codir.runtime.text import PROMPT
from codir_training.data.context import Context, from_captions
from codir_training.data.photos import PhotoSet
from codir_training.features import Features
from codir_training.networks.backbones import Backbone, frozen_backbone
from codir_training.networks.siglip import Siglip
from codir_training.options import Options
from codir_training.task import given_context
from codir_training.vocabulary.embeddings import text_embeddings
from codir_training.world import World

_FEWEST_CAPTIONS = 200  # With fewer, their words would not span the photos.
_USUAL_SHARE = 0.04  # Of the photos that get a word, where no captions tell.


def choose_context(
    photos: PhotoSet, options: Options, world: World, backbone: Backbone | None = None
) -> Context:
    """Return the context labels: model-labelled words where asked for or free, else those given."""
    own = backbone if isinstance(backbone, Siglip) else None
    wanted = options.context_from == "words" or (options.context_from is None and own)
    if not wanted or all(photo.captions for photo in photos.photos):
        return given_context(photos, options)
    labeller = own or frozen_backbone("siglip2-base")
    captions = from_captions(photos.photos, options.context_labels)
    if guided := captions.labels and captions.known.sum() >= _FEWEST_CAPTIONS:
        words, shares = captions.labels, captions.carried[captions.known].mean(axis=0)
    else:
        words = files(__package__).joinpath("words.txt").read_text("utf-8").split()
        words = words[: options.context_labels]
        shares = np.full(len(words), _USUAL_SHARE)
    found = most_fitting(_likeness(labeller, photos, words, world), shares)
    if guided:
        found[captions.known] = captions.carried[captions.known]
    return Context("model-labelled words", words, found, np.ones(len(found), bool))


def most_fitting(likeness: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Give each word to its share of the photos, the likest first. Both arrays are (n, n_l).

    Photos are compared within a word, since some words are near every photo.
    """
    places = np.argsort(np.argsort(-likeness, axis=0), axis=0)
    return places < np.ceil(shares * len(likeness))


def embeddings(features: Features, photos: PhotoSet) -> np.ndarray:
    return unit(np.array([features.read(x)["summary"] for x in photos.photos], np.float32))


def meanings(backbone: Backbone, words: list[str], world: World) -> np.ndarray:
    """Return the text embedding of a photo of each word, (words, width)."""
    return text_embeddings(backbone.source, [PROMPT.format(word) for word in words], world)


def _likeness(labeller: Backbone, photos: PhotoSet, words: list[str], world: World) -> np.ndarray:
    """Return the cosine of each photo with each word, (photos, words)."""
    features = Features.of(labeller, copies=1)
    features.extract(labeller, photos.photos, world)
    return embeddings(features, photos) @ meanings(labeller, words, world).T
