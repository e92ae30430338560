"""Searching by objects, scene and look.

A score is (1 - context) x objects + context x picture. The picture is partly the scene and partly
the look, and all look at a context of 1. The numbers were chosen on training photos.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from codir.method.looks import centred, explained
from codir.method.scenes import Scenes, observations
from codir.method.vectors import counted, overlap_query, padded, spread, unit
from codir.runtime.bundle.manifest import Ranking
from codir.runtime.readout.space import Aim, Encoding, Target

# How a stored vector's parts are scaled, which a query divides out again. This shapes the index's
# graph, and keeps a query's numbers in the range that it quantises. Collections hold such vectors.
_LABEL, _COUNT, _OBJECTS, _SCENE = 0.5, 0.15, 1.6, 0.8
_EDIT = 0.5  # What it counts that a hit has an added label, or lacks a removed one.
_SHIFT = 1.0  # The same for a hit's cosine with a shift.
_CLOSE_SCENE = 0.45


@dataclass(frozen=True)
class _Balance:
    overlap: float  # What it counts that a hit has all the wanted objects.
    scene_power: int  # The look's share of the picture is the context to this power.
    explained: tuple[float, float]  # As the labels explain less, from the second to the first...
    most_context: float  # ...the context rises to this.
    close_objects: float  # The least that a close hit scores for its objects...
    close_look: float  # ...and for its look.


_ALIKE = _Balance(0.85, 1, (0.4, 0.65), 0.97, 0.4, 0.42)
# No hit can look like the photo once an object is added, so the scene takes the look's place.
_ADDING = _Balance(0.2, 3, (0.25, 0.45), 0.8, 0.51, 0.25)


class LookSpace:
    def __init__(self, ranking: Ranking, groups: np.ndarray, arrays: dict[str, np.ndarray]):
        self._ranking, self._groups, self._signs = ranking, groups, arrays["signs"]
        self._weights = np.where(groups, ranking.group_weight, 1.0)
        self._centres = np.stack([arrays["embedding_centre"], arrays["patch_centre"]])
        self._scales = np.append(_LABEL * self._weights, _COUNT)
        self._label_looks = arrays["label_looks"]
        self._scenes = None
        if "scene_weights" in arrays:
            self._scenes = Scenes(*(arrays[f"scene_{x}"] for x in ("weights", "bias", "axes")))
        self._no_scene = np.zeros(self._scenes.axes.shape[1] if self._scenes else 0)

    def embedding(self, outputs: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.concatenate([outputs["appearance"], outputs["patches"]]).astype(np.float16)

    def vector(self, photo: Encoding, scores: np.ndarray) -> np.ndarray:
        look, scene = self._picture(photo, scores)
        objects = padded(self._scales * counted(scores, self._weights), _OBJECTS)
        return spread(np.concatenate([objects, _SCENE * scene, look]), self._signs)

    def aim(self, target: Target, context: float | None) -> Aim:
        adding = target.shift is not None or target.words is not None or target.edit.max() > 0
        balance = _ADDING if adding else _ALIKE
        if target.photo is None:
            look, scene, context = np.zeros(self._centres.shape[1]), self._no_scene, 0.0
        else:
            look, scene = self._picture(target.photo, target.before)
        if context is None:
            context = self._context(target, look, balance)

        shift = np.zeros_like(look) if target.shift is None else target.shift
        words = 0 if target.words is None else self._ranking.words * target.words
        moved = unit(look + (target.after - target.before) @ self._label_looks + shift)
        for_scene = context * (1 - context**balance.scene_power) if scene.any() else 0.0
        for_look, for_objects = context - for_scene, 1 - context
        vector = self._query(
            for_objects * self._objects(target, balance),
            for_scene * scene,
            for_look * moved + for_objects * _SHIFT * unit(shift) + words,
        )
        close = for_objects * balance.close_objects + for_scene * _CLOSE_SCENE
        close += for_look * balance.close_look
        judged = context >= self._ranking.context and target.words is None and target.shift is None
        return Aim(vector, context, close if judged else None)

    def look_query(self, look: np.ndarray) -> np.ndarray:
        return self._query(np.zeros_like(self._scales), self._no_scene, look)

    def _context(self, target: Target, look: np.ndarray, balance: _Balance) -> float:
        if target.words is not None:  # No strict filter holds them: the look must not drown them.
            return self._ranking.context
        known = explained(look, target.before[~self._groups], target.before @ self._label_looks)
        ends = balance.most_context, self._ranking.context
        return round(float(np.interp(known, balance.explained, ends)), 2)

    def _objects(self, target: Target, balance: _Balance) -> np.ndarray:
        """What each of a hit's `counted` scores is worth."""
        if target.meant is not None:
            return np.append(target.meant, 0)
        edit = np.append(_EDIT * target.edit / max((target.edit > 0).sum(), 1), 0)
        if target.photo is None and not target.after.any():
            return edit
        return edit + balance.overlap * overlap_query(target.after, self._weights)

    def _picture(self, photo: Encoding, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its look and its scene."""
        assert photo.embedding is not None
        look, patches = centred(photo.embedding.reshape(2, -1), self._centres)
        if self._scenes is None:
            return look, self._no_scene
        return look, self._scenes(observations(look, patches, scores))

    def _query(self, objects: np.ndarray, scene: np.ndarray, look: np.ndarray) -> np.ndarray:
        parts = objects / self._scales, [0], scene / _SCENE, look
        return spread(np.concatenate(parts), self._signs)
