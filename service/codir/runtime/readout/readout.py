"""What a photo's factors say: its tags and its search vector. Needs no network."""

from dataclasses import dataclass

import numpy as np

from codir.errors import InvalidInput
from codir.method.calibrated import Calibrated, absent_row
from codir.method.factors import Factors, compress, represent
from codir.method.hierarchy import lift
from codir.method.paper import Paper
from codir.method.vectors import SceneSpace, leaning, stored_profile
from codir.runtime.bundle.manifest import Description
from codir.runtime.readout.labels import Labels

# How long a stored vector's scene part is beside its objects. This shapes only the index's graph:
# a query divides it out again and applies a weight of its own.
_SCENE_LENGTH = 0.4


@dataclass(frozen=True)
class Tag:
    label: str
    score: float
    present: bool


class Readout:
    def __init__(self, description: Description, arrays: dict[str, np.ndarray]) -> None:
        self.description = description
        self.labels = Labels(description.labels)
        self.means = arrays["means"]
        self.paper = Paper(arrays["templates"], arrays["thresholds"])
        self._methods: dict[str, Paper | Calibrated] = {"paper": self.paper}
        self._scene = None
        if "calibrated" in description.methods:
            self._methods["calibrated"] = Calibrated(
                self.means, arrays["slope"].item(), arrays["bias"], arrays["cut"].item()
            )
        if "scene_axes" in arrays and arrays["scene_axes"].size:
            self._scene = SceneSpace(arrays["scene_centre"], arrays["scene_axes"])
        self._embedding_centre = arrays.get("embedding_centre", np.zeros(0))
        self._label_meanings = arrays.get("label_meanings", np.zeros(0))
        self._length = np.hypot(1, _SCENE_LENGTH) if self._scene else 1.0
        self.weights = np.where(self.labels.is_group, description.ranking.group_weight, 1.0)

    def label(self, text: str) -> str:
        """The label as the model spells it."""
        return self.labels.names[self.labels.row(text)]

    def method(self, name: str | None) -> Paper | Calibrated:
        name = name or self.description.default_method
        if name not in self._methods:
            offered = " or ".join(self.description.methods)
            raise InvalidInput(f"This model has no method '{name}'. Use {offered}.")
        return self._methods[name]

    def factors(self, critics: np.ndarray, rank: int | None = None) -> Factors:
        """Rounded as they are stored, so that a photo reads the same fresh or by its id."""
        most = min(self.means.shape)
        if rank is not None and not 1 <= rank <= most:
            raise InvalidInput(f"This model's rank can be 1 to {most}, not {rank}.")
        exact = compress(represent(critics, self.means), rank or self.description.rank)
        return Factors.from_bytes(exact.to_bytes())

    def scores(self, factors: Factors, method: str | None = None) -> np.ndarray:
        chosen = self.method(method)
        scores = chosen.scores(factors)
        return scores if chosen is self.paper else lift(scores, self.labels.parents)

    def present(
        self, scores: np.ndarray, method: str | None = None, threshold: float | None = None
    ) -> np.ndarray:
        present = scores > (self.method(method).cut if threshold is None else threshold)
        if self.description.exclusive:
            return present & (np.arange(len(scores)) == scores.argmax())
        return present

    def tags(
        self, factors: Factors, method: str | None = None, threshold: float | None = None
    ) -> list[Tag]:
        """Every label, best first."""
        scores = self.scores(factors, method)
        present = self.present(scores, method, threshold)
        order = np.argsort(-scores, kind="stable")
        return [Tag(self.labels.names[i], float(scores[i]), bool(present[i])) for i in order]

    def scene(self, factors: Factors | None) -> np.ndarray:
        if self._scene is None:
            return np.zeros(0)
        if factors is None:
            return np.zeros(self._scene.axes.shape[1])
        return self._scene(absent_row(factors, self.means))

    def vector(self, factors: Factors, embedding: np.ndarray | None = None) -> np.ndarray:
        """What the index holds for a photo: objects, scene and, with a text side, its embedding."""
        objects, scene = stored_profile(self.scores(factors), self.weights), self.scene(factors)
        # What all photos share would only shift every score, and blur the index's graph.
        look = np.zeros(0) if embedding is None else embedding - self._embedding_centre
        parts = objects, _SCENE_LENGTH * scene, look
        return (np.concatenate(parts) / self._length).astype(np.float32)

    def objects_meant(self, text: np.ndarray) -> np.ndarray:
        """The objects, (n_c + 1,), that a text's embedding seems to describe."""
        likeness = np.where(self.labels.is_group, -1, self._label_meanings @ text)
        return np.append(leaning(likeness), 0)

    def query_vector(
        self, objects: np.ndarray, scene: np.ndarray, words: np.ndarray | None
    ) -> np.ndarray:
        """Its dot product with a stored vector is the sum of the three parts' own."""
        words = np.zeros_like(self._embedding_centre) if words is None else words
        parts = objects, scene / _SCENE_LENGTH, words
        return (np.concatenate(parts) * self._length).astype(np.float32)
