"""A search space: what the index holds for a photo, and what is compared with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from codir.method.factors import Factors


@dataclass(frozen=True, eq=False)
class Encoding:
    """What the network makes of one photo."""

    factors: Factors
    embedding: np.ndarray | None  # In float16, if the model keeps one. Only a read-out reads it.
    # The network's other outputs that were asked for, by name. They are not stored. `heatmaps` is
    # (labels, height, width), in the manifest's order, and peaks at 1.
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Region:
    """What is in a box on a photo."""

    labels: np.ndarray  # The chance that it is each of the model's objects, (n_c,).
    embedding: np.ndarray | None  # Centred and at unit length, (d,), if the bundle pools patches.


class EditedScores(NamedTuple):
    """A query's label scores, each (n_c,)."""

    before: np.ndarray
    after: np.ndarray  # Read from the edited factors.
    signs: np.ndarray  # 1 for a label that is added, and -1 for one that is removed.


class Part(NamedTuple):
    """One term of a score."""

    vector: np.ndarray  # Its dot product with a stored vector is the term.
    close: float  # What the least of the close hits gets for it.


class SearchSpace(Protocol):
    """Lays out the stored vectors, and builds the query vectors that match them."""

    def embedding(self, outputs: Mapping[str, np.ndarray]) -> np.ndarray | None:
        """Return what is stored of a network's outputs beside the factors."""

    def vector(self, photo: Encoding, scores: np.ndarray) -> np.ndarray:
        """Return the vector that the index holds for a photo with these label scores.

        Given a batch of photos on a leading axis, it returns a vector for each.
        """

    def likeness(
        self,
        photo: Encoding | None,
        scores: EditedScores,
        context: float | None,
        adds: bool,
        by_paper: bool,
    ) -> tuple[dict[str, Part], float]:
        """Return the parts for being like the edited photo, and the `context` that weighs them.

        `adds` says that the edit brings something in, and `by_paper` that the search is by
        `method=paper`.
        """

    def label_query(self, weights: np.ndarray) -> np.ndarray:
        """Return the vector that ranks by a weighted sum of the label scores, (n_c,)."""

    def embedding_query(self, centred_embedding: np.ndarray) -> np.ndarray:
        """Return the vector that ranks by the centred embedding alone."""
