"""A search space: what the index holds for a photo, and what is compared with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from codir.method.factors import Factors


@dataclass(frozen=True, eq=False)
class Encoding:
    """What the network makes of one photo."""

    factors: Factors
    embedding: np.ndarray | None  # In float16, if the model keeps one. Only a read-out reads it.
    heatmaps: np.ndarray | None  # (labels, height, width), in the manifest's order, peaks at 1.


@dataclass(frozen=True, eq=False)
class SearchTarget:
    """What a search is after."""

    photo: Encoding | None
    before: np.ndarray  # The label scores before the edit, (n_c,)...
    after: np.ndarray  # ...and after it.
    edit: np.ndarray  # 1 for a label that is added, and -1 for one that is removed.
    meant: np.ndarray | None  # The objects, (n_c,), that a text stands for if it comes alone.
    words: np.ndarray | None  # A direction among the text side's embeddings.
    shift: np.ndarray | None  # A direction among the centred embeddings.


class QueryVector(NamedTuple):
    """A search vector, the `context` that it was made with, and the least score of a close hit."""

    vector: np.ndarray
    context: float
    close: float | None


class SearchSpace(Protocol):
    def embedding(self, outputs: Mapping[str, np.ndarray]) -> np.ndarray | None:
        """Return what is stored of a network's outputs beside the factors."""

    def vector(self, photo: Encoding, scores: np.ndarray) -> np.ndarray:
        """Return the vector that the index holds for a photo with these label scores."""

    def query_vector(self, target: SearchTarget, context: float | None) -> QueryVector:
        """Return the vector whose dot product with a stored one is that photo's score."""

    def embedding_query(self, centred_embedding: np.ndarray) -> np.ndarray:
        """Return the vector that ranks by the centred embedding alone."""
