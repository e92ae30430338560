"""The photo that a search starts from: its labels, and its subject."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from codir.gallery import locating, stored_images
from codir.gallery.box_input import parse_box
from codir.gallery.collection import Collection
from codir.gallery.inputs import ImageLike, Loaded
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.requests import SearchRequest
from codir.gallery.search.boxed_thing import BoxedThing
from codir.method.boxes import Box
from codir.method.subjects import subject_shares
from codir.runtime.model import Encoding

# People are in most photos, and are the subject only where little else is. An animal usually is.
_PERSON_PRIOR, _ANIMAL_PRIOR = 0.02, 2.0
_KIND_SHARE = 0.4
_LEAST_SCORE = 0.01


@dataclass(frozen=True, eq=False)
class QueryPhoto:
    """An upload or a stored image, as a search needs it."""

    encoding: Encoding
    marks: dict[str, bool]
    numbers: list[int]  # Of its stored copies, which are no hits.
    labels: dict[str, float]  # Its effective labels.
    # The things that it may mainly be of, the likeliest first, with shares that sum to 1.
    subject: dict[str, float]
    boxed: BoxedThing | None

    @classmethod
    def load(
        cls,
        collection: Collection,
        taxonomy: Taxonomy,
        image: ImageLike | None,
        request: SearchRequest,
    ) -> Self | None:
        """Return the `image`, or the stored one that the request names, or None for neither."""
        box = Box(*parse_box(request.box)) if request.box else None
        if request.id is not None:
            with collection.database.read() as records:
                record = stored_images.find(records, request.id)
            encoding, marks, numbers = stored_images.encoding(record), record.marks, [record.number]
            patches = locating.stored_patches(collection, record) if box else None
            marked = record.upright_boxes
        elif image is not None:
            loaded, model = Loaded.of(image, collection.settings), collection.model
            picture = loaded.picture(model.description.image_size).image
            patches, marks, marked = model.patches(picture) if box else None, {}, {}
            encoding = patches.encoding if patches else model.encode(picture)
            with collection.database.read() as records:
                numbers = [record.number for record in records.by_hash(loaded.hash())]
        else:
            return None
        readout = taxonomy.readout
        own = {
            tag.label: tag.score for tag in readout.present_tags(encoding.factors, request.method)
        }
        found = taxonomy.with_vocabulary(own, encoding.embedding)
        found |= taxonomy.taught_scores(encoding.embedding, above=0.5)
        labels = taxonomy.apply_marks(found, marks)
        # A doubtful label may still be the subject, but not one that a word or a mark overruled.
        scores = zip(readout.labels.names, readout.scores(encoding.factors).tolist(), strict=True)
        doubtful = {x: p for x, p in scores if p > _LEAST_SCORE and x not in own and x not in marks}
        subject, boxed = _likely_subjects(taxonomy, encoding, doubtful, labels), None
        if box and patches:
            boxed = BoxedThing.of(taxonomy, patches, box, doubtful, labels, marked)
        return cls(encoding, marks, numbers, labels, subject, boxed)


def _likely_subjects(
    taxonomy: Taxonomy, photo: Encoding, doubtful: dict[str, float], labels: dict[str, float]
) -> dict[str, float]:
    """Return the shares of the model's objects and words in a photo's subject, largest first."""
    readout = taxonomy.readout
    things = [x for x in labels if taxonomy.is_thing(x) and x not in taxonomy.taught]
    if not things:
        return {}
    names = [*things, *(x for x in doubtful if x in taxonomy.objects and x not in labels)]
    scores = np.array([(doubtful | labels)[x] * _prior(taxonomy, x) for x in names])
    cosines: np.ndarray = np.zeros(len(names))
    if readout.description.text and photo.embedding is not None:
        embeddings = np.array([readout.name_embedding(x) for x in names], np.float32)
        cosines = (embeddings - readout.mean_text) @ readout.centred_embedding(photo.embedding)
    shares = dict(zip(names, subject_shares(scores, cosines).tolist(), strict=True))
    # A labrador in snow is best, and any dog in snow comes next.
    for word in shares.keys() & taxonomy.words.keys():
        if kind := next((x for x in taxonomy.ancestors(word) if x in taxonomy.objects), None):
            shares[kind] = shares.get(kind, 0) + _KIND_SHARE * shares[word]
            shares[word] *= 1 - _KIND_SHARE
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _prior(taxonomy: Taxonomy, label: str) -> float:
    """Return the factor by which a label's score counts towards being the subject."""
    if label == "person":
        return _PERSON_PRIOR
    return _ANIMAL_PRIOR if "animal" in taxonomy.ancestors(label) else 1.0
