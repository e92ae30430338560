"""Searching by objects, scene and centred embedding: a photo's, less the mean, at unit length.

A score is (1 - context) x objects + context x picture. The picture is partly the scene and partly
the embedding, which is all of it at a context of 1. The numbers were chosen on training photos.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from codir.method.embeddings import centred, explained
from codir.method.scenes import Scenes, observations
from codir.method.vectors import counted, overlap_query, padded, spread, unit
from codir.runtime.bundle.manifest import Ranking
from codir.runtime.readout.space import Encoding, QueryVector, SearchTarget

# How a stored vector's parts are scaled, which a query divides out again. This shapes the index's
# graph, and keeps a query's numbers in the range that it quantises. Collections hold such vectors.
_LABEL, _COUNT, _OBJECTS, _SCENE = 0.5, 0.15, 1.6, 0.8
_EDIT = 0.5  # What it counts that a hit has an added label, or lacks a removed one.
_SHIFT = 1.0  # The same for a hit's cosine with a shift.
_CLOSE_SCENE = 0.45


@dataclass(frozen=True)
class _Balance:
    """How one kind of query weighs objects, scene and embedding."""

    overlap: float  # What it counts that a hit has all the wanted objects.
    scene_power: int  # The embedding's share of the picture is the context to this power.
    explained: tuple[float, float]  # As the labels explain less, from the second to the first...
    most_context: float  # ...the context rises to this.
    close_objects: float  # The least that a close hit scores for its objects...
    close_embedding: float  # ...and for its embedding.


_ALIKE = _Balance(0.85, 1, (0.4, 0.65), 0.97, 0.4, 0.42)
# No hit can look like the photo once an object is added, so the scene replaces the embedding.
_ADDING = _Balance(0.2, 3, (0.25, 0.45), 0.8, 0.51, 0.25)


class EmbeddingSpace:
    def __init__(self, ranking: Ranking, groups: np.ndarray, arrays: dict[str, np.ndarray]):
        self._ranking, self._groups, self._signs = ranking, groups, arrays["signs"]
        self._weights = np.where(groups, ranking.group_weight, 1.0)
        self._centres = np.stack([arrays["embedding_centre"], arrays["patch_centre"]])
        self._scales = np.append(_LABEL * self._weights, _COUNT)
        self._label_directions = arrays["label_looks"]
        self._scenes = None
        if "scene_weights" in arrays:
            self._scenes = Scenes(*(arrays[f"scene_{x}"] for x in ("weights", "bias", "axes")))
        self._no_scene = np.zeros(self._scenes.axes.shape[1] if self._scenes else 0)

    def embedding(self, outputs: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.concatenate([outputs["appearance"], outputs["patches"]]).astype(np.float16)

    def vector(self, photo: Encoding, scores: np.ndarray) -> np.ndarray:
        centred_embedding, scene = self._picture(photo, scores)
        objects = padded(self._scales * counted(scores, self._weights), _OBJECTS)
        return spread(np.concatenate([objects, _SCENE * scene, centred_embedding]), self._signs)

    def query_vector(self, target: SearchTarget, context: float | None) -> QueryVector:
        adding = target.shift is not None or target.words is not None or target.edit.max() > 0
        balance = _ADDING if adding else _ALIKE
        if target.photo is None:
            centred_embedding, scene, context = (
                np.zeros(self._centres.shape[1]),
                self._no_scene,
                0.0,
            )
        else:
            centred_embedding, scene = self._picture(target.photo, target.before)
        if context is None:
            context = self._context(target, centred_embedding, balance)

        shift = np.zeros_like(centred_embedding) if target.shift is None else target.shift
        words = 0 if target.words is None else self._ranking.words * target.words
        moved = unit(
            centred_embedding + (target.after - target.before) @ self._label_directions + shift
        )
        for_scene = context * (1 - context**balance.scene_power) if scene.any() else 0.0
        for_embedding, for_objects = context - for_scene, 1 - context
        vector = self._query(
            for_objects * self._objects(target, balance),
            for_scene * scene,
            for_embedding * moved + for_objects * _SHIFT * unit(shift) + words,
        )
        close = for_objects * balance.close_objects + for_scene * _CLOSE_SCENE
        close += for_embedding * balance.close_embedding
        judged = context >= self._ranking.context and target.words is None and target.shift is None
        return QueryVector(vector, context, close if judged else None)

    def embedding_query(self, centred_embedding: np.ndarray) -> np.ndarray:
        return self._query(np.zeros_like(self._scales), self._no_scene, centred_embedding)

    def _context(
        self, target: SearchTarget, centred_embedding: np.ndarray, balance: _Balance
    ) -> float:
        """Return the default `context`, which is higher the less the labels explain the photo."""
        if target.words is not None:  # No filter holds them, so the picture must not drown them.
            return self._ranking.context
        known = explained(
            centred_embedding, target.before[~self._groups], target.before @ self._label_directions
        )
        ends = balance.most_context, self._ranking.context
        return round(float(np.interp(known, balance.explained, ends)), 2)

    def _objects(self, target: SearchTarget, balance: _Balance) -> np.ndarray:
        """Return the query's object part: what each of a hit's `counted` scores is worth."""
        if target.meant is not None:
            return np.append(target.meant, 0)
        edit = np.append(_EDIT * target.edit / max((target.edit > 0).sum(), 1), 0)
        if target.photo is None and not target.after.any():
            return edit
        return edit + balance.overlap * overlap_query(target.after, self._weights)

    def _picture(self, photo: Encoding, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a photo's centred embedding and its scene vector."""
        assert photo.embedding is not None
        centred_embedding, patches = centred(photo.embedding.reshape(2, -1), self._centres)
        if self._scenes is None:
            return centred_embedding, self._no_scene
        return centred_embedding, self._scenes(observations(centred_embedding, patches, scores))

    def _query(
        self, objects: np.ndarray, scene: np.ndarray, centred_embedding: np.ndarray
    ) -> np.ndarray:
        """Join the parts of a query vector, undoing the scales of the stored ones."""
        parts = objects / self._scales, [0], scene / _SCENE, centred_embedding
        return spread(np.concatenate(parts), self._signs)
