"""Tagging and embedding many images at once. One that cannot be read fails alone."""

import math
from collections.abc import Iterable

from codir.errors import InvalidInput, TooLarge, UnreadableFile
from codir.gallery import tagging
from codir.gallery.collection import Collection
from codir.gallery.inputs import ImageLike, check_range, name_of
from codir.gallery.requests import ClassifyRequest, EmbedRequest
from codir.gallery.results import (
    Classifications,
    Embeddings,
    FileClassification,
    FileEmbedding,
    Tag,
)


def classify(
    collection: Collection, images: Iterable[ImageLike], request: ClassifyRequest
) -> Classifications:
    """Return the labels of each image, in order."""
    check_range("threshold", request.threshold, -math.inf, math.inf)
    model, results = collection.model.description.name, []
    for image, found in (_explained if request.explain else _tags)(collection, images, request):
        if isinstance(found, InvalidInput):
            result = FileClassification(
                name=name_of(image), model=model, status="failed", error=str(found)
            )
        else:
            result = FileClassification(
                name=name_of(image), model=model, status="done", labels=found
            )
        results.append(result)
    return Classifications(results=results)


def embed(collection: Collection, images: Iterable[ImageLike], request: EmbedRequest) -> Embeddings:
    """Return the search vector and the factors of each image, in order."""
    model, results = collection.model, []
    for image, encoding in collection.analyser.encode_all(images, request.rank):
        if isinstance(encoding, InvalidInput):
            result = FileEmbedding(
                name=name_of(image),
                model=model.description.name,
                status="failed",
                error=str(encoding),
            )
        else:
            embedding = tagging.embedding(model, encoding)
            result = FileEmbedding(name=name_of(image), status="done", **dict(embedding))
        results.append(result)
    return Embeddings(results=results)


def _tags(
    collection: Collection, images: Iterable[ImageLike], request: ClassifyRequest
) -> Iterable[tuple[ImageLike, list[Tag] | InvalidInput]]:
    """Yield each image with its labels or its error. All cores work on them."""
    taxonomy, options = collection.taxonomy(), (request.method, request.threshold, request.all)
    for image, encoding in collection.analyser.encode_all(images):
        if isinstance(encoding, InvalidInput):
            yield image, encoding
        else:
            yield image, tagging.tags(taxonomy, encoding, {}, *options)


def _explained(
    collection: Collection, images: Iterable[ImageLike], request: ClassifyRequest
) -> Iterable[tuple[ImageLike, list[Tag] | InvalidInput]]:
    """As `_tags`, with heat maps, which are made a photo at a time."""
    for image in images:
        try:
            yield image, tagging.classify(collection, image, request).labels
        except (UnreadableFile, TooLarge) as error:
            yield image, error
