"""The photo that a search starts from: its labels, and its subject."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from codir.gallery import stored_images
from codir.gallery.collection import Collection
from codir.gallery.inputs import ImageLike, Loaded
from codir.gallery.labels.taxonomy import Taxonomy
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

    @classmethod
    def load(
        cls, collection: Collection, taxonomy: Taxonomy, image: ImageLike | None, id: str | None
    ) -> Self | None:
        """Return the `image`, or the stored image `id`, or None if neither is given."""
        if id is not None:
            with collection.database.read() as records:
                record = stored_images.find(records, id)
            encoding, marks, numbers = stored_images.encoding(record), record.marks, [record.number]
        elif image is not None:
            loaded, model = Loaded.of(image, collection.settings), collection.model
            encoding, marks = model.encode(loaded.picture(model.description.image_size).image), {}
            with collection.database.read() as records:
                numbers = [record.number for record in records.by_hash(loaded.hash())]
        else:
            return None
        readout = taxonomy.readout
        own = {tag.label: tag.score for tag in readout.present_tags(encoding.factors)}
        labels = with_words_and_marks(taxonomy, own, encoding, marks)
        # A doubtful label may still be the subject, but not one that a word or a mark overruled.
        scores = zip(readout.labels.names, readout.scores(encoding.factors).tolist(), strict=True)
        doubtful = {x: p for x, p in scores if p > _LEAST_SCORE and x not in own and x not in marks}
        return cls(
            encoding, marks, numbers, labels, _likely_subjects(taxonomy, encoding, doubtful, labels)
        )


def with_words_and_marks(
    taxonomy: Taxonomy, own: dict[str, float], photo: Encoding, marks: dict[str, bool]
) -> dict[str, float]:
    """Return a photo's effective labels, given the model's `own`."""
    found = taxonomy.with_vocabulary(own, photo.embedding)
    return taxonomy.apply_marks(found | taxonomy.taught_scores(photo.embedding, above=0.5), marks)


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
