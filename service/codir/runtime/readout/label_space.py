"""Searching by objects and scene, both read from the factors.

Bundles of format 1 rank this way, and those of the paper's recipe. Collections hold these vectors,
so no stored number here may change.
"""

from collections.abc import Mapping

import numpy as np

from codir.method.calibrated import absent_row
from codir.method.vectors import SceneSpace, query_profile, stored_profile
from codir.runtime.bundle.manifest import Ranking
from codir.runtime.readout.labels import Labels
from codir.runtime.readout.space import EditedScores, Encoding, Part

# How long a stored vector's scene part is beside its objects. This shapes only the index's graph:
# a query divides it out again and applies a weight of its own.
_SCENE_LENGTH = 0.4
_CLOSE_OBJECTS, _CLOSE_SCENE = 0.5, 0.3  # The cosines from which a hit is close.


class LabelSpace:
    """The `SearchSpace` of label scores and scene, with the embedding only for words."""

    def __init__(self, ranking: Ranking, labels: Labels, arrays: dict[str, np.ndarray]):
        self._ranking, self._means = ranking, arrays["means"]
        self._weights = np.where(labels.is_group, ranking.group_weight, 1.0)
        self._scenes = None
        if "scene_axes" in arrays and arrays["scene_axes"].size:
            self._scenes = SceneSpace(arrays["scene_centre"], arrays["scene_axes"])
        self._centre = arrays.get("embedding_centre", np.zeros(0))
        self._length = np.hypot(1, _SCENE_LENGTH) if self._scenes else 1.0

    def embedding(self, outputs: Mapping[str, np.ndarray]) -> np.ndarray | None:
        return outputs["appearance"].astype(np.float16) if self._centre.size else None

    def vector(self, photo: Encoding, scores: np.ndarray) -> np.ndarray:
        # What all photos share would only shift every score, and blur the index's graph.
        rest = scores[..., :0] if photo.embedding is None else photo.embedding - self._centre
        scene = self._scene(photo) if self._scenes else scores[..., :0]
        parts = stored_profile(scores, self._weights), _SCENE_LENGTH * scene, rest
        return (np.concatenate(parts, axis=-1) / self._length).astype(np.float32)

    def likeness(
        self,
        photo: Encoding | None,
        scores: EditedScores,
        context: float | None,
        adds: bool,
        by_paper: bool,
    ) -> tuple[dict[str, Part], float]:
        ranking, scene, rest = self._ranking, self._scene(photo), np.zeros_like(self._centre)
        context = (ranking.context if context is None else context) if scene.any() else 0.0
        objects = query_profile(scores.before, scores.after, self._weights, ranking.push)
        close = (1 - context) * _CLOSE_OBJECTS * bool(scores.after.any())
        parts = {"objects": Part(self._joined((1 - context) * objects, 0 * scene, rest), close)}
        if scene.any():
            vector = self._joined(0 * objects, context * scene, rest)
            parts["scene"] = Part(vector, context * _CLOSE_SCENE)
        return parts, context

    def label_query(self, weights: np.ndarray) -> np.ndarray:
        """Return a vector that scores by the labels, over the root of how many a photo has."""
        return self._joined(np.append(weights, 0), self._scene(None), np.zeros_like(self._centre))

    def embedding_query(self, centred_embedding: np.ndarray) -> np.ndarray:
        """Return a vector that scores by cosine times each photo's distance from the centre."""
        return self._joined(np.zeros(len(self._weights) + 1), self._scene(None), centred_embedding)

    def _scene(self, photo: Encoding | None) -> np.ndarray:
        """Return the scene part of a photo's vector: zeros without a photo."""
        if self._scenes is None:
            return np.zeros(0)
        if photo is None:
            return np.zeros(self._scenes.axes.shape[1])
        return self._scenes(absent_row(photo.factors, self._means))

    def _joined(self, objects: np.ndarray, scene: np.ndarray, rest: np.ndarray) -> np.ndarray:
        """Join the parts of a query vector, undoing the scales of the stored ones."""
        parts = objects, scene / _SCENE_LENGTH, rest
        return (np.concatenate(parts) * self._length).astype(np.float32)
