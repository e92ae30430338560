"""What has no row in the factors, such as a word or a taught label, as a direction to search in.

Each direction is scaled so that the bundle's background photos spread along it with a standard
deviation of 1. So a score does not depend on the collection, and concepts can be added up.
"""

from dataclasses import dataclass

import numpy as np

from codir.method.regions import toward_nearest
from codir.runtime.readout.readout import Readout
from codir.runtime.readout.space import Encoding

_CLOSE = 1.5  # Standard deviations from which a photo shows a word, at the least.
_EASED = 0.03  # A word that is not the photo's subject has a cosine this much lower.
_CLOSE_REGION = 2.3  # Standard deviations from which a photo has what is in a box.
_CLOSE_PHOTO = 0.45  # About the cosine of two photos with the same subject.
# Along a text's and a photo's unit direction, for a bundle that has no background photos.
_TEXT_SPREAD, _PHOTO_SPREAD = 0.03, 0.1


@dataclass(frozen=True, eq=False)
class Concept:
    """A direction among the centred embeddings."""

    direction: np.ndarray  # (d,)
    close: float  # A photo shows the concept from this dot product on.

    def times(self, weight: float) -> "Concept":
        """Return the concept with another weight in a sum."""
        return Concept(weight * self.direction, weight * self.close)


def of_text(readout: Readout, text: np.ndarray) -> Concept:
    """Return the concept of a `text`'s embedding."""
    direction = text - readout.mean_text
    scale = _scale(readout, direction, _TEXT_SPREAD)
    return Concept(scale * direction, max(_CLOSE, scale * readout.text_floor(text, _EASED)))


def of_contrast(readout: Readout, text: np.ndarray, other: np.ndarray, share: float) -> Concept:
    """Return the concept of what a `text`'s embedding says beyond a `share` of an `other`."""
    direction = text - readout.mean_text - share * (other - readout.mean_text)
    scale = _scale(readout, direction, _TEXT_SPREAD)
    floor = readout.text_floor(text) - share * readout.text_floor(other)
    return Concept(scale * direction, max(_CLOSE, scale * floor))


def of_classifier(readout: Readout, classifier: np.ndarray) -> Concept:
    """Return the concept of a taught label's linear `classifier`, (d + 1,)."""
    scale = _scale(readout, classifier[:-1], _PHOTO_SPREAD)
    return Concept(scale * classifier[:-1], float(-scale * classifier[-1]))


def of_photo(readout: Readout, photo: Encoding) -> Concept:
    """Return the concept of looking like a `photo`."""
    assert photo.embedding is not None
    direction = readout.centred_embedding(photo.embedding)
    scale = _scale(readout, direction, _PHOTO_SPREAD)
    return Concept(scale * direction, scale * _CLOSE_PHOTO)


def of_region(readout: Readout, embedding: np.ndarray) -> Concept:
    """Return the concept of having the thing in a box, given that one's `embedding`."""
    direction = with_nearest_words(readout, embedding)
    return Concept(_scale(readout, direction, _PHOTO_SPREAD) * direction, _CLOSE_REGION)


def with_nearest_words(readout: Readout, embedding: np.ndarray) -> np.ndarray:
    """Return a box's `embedding`, moved toward the vocabulary's words that fit it best.

    A word finds a small thing in a whole photo better than another picture of it does.
    """
    if not readout.vocabulary.facets:
        return embedding
    return toward_nearest(embedding, readout.vocabulary.directions)


def _scale(readout: Readout, direction: np.ndarray, usual_spread: float) -> float:
    """Return the factor that gives the background photos a spread of 1 along `direction`."""
    if len(readout.background) > 1:
        spread = float(np.vecdot(readout.background_vectors, direction.astype(np.float32)).std())
    else:
        spread = usual_spread * float(np.linalg.norm(direction))
    return 1 / max(spread, 1e-6)
