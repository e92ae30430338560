"""Searching by objects and look, with the look counting as much as the labels fail to explain."""

import numpy as np

from codir.method.looks import centred, explained
from codir.method.vectors import query_profile, stored_profile, unit
from codir.runtime.bundle.manifest import Ranking
from codir.runtime.readout.space import Aim, Encoding, Target

_LENGTH = np.sqrt(2)


class LookSpace:
    def __init__(self, ranking: Ranking, weights: np.ndarray, arrays: dict[str, np.ndarray]):
        self._ranking, self._weights = ranking, weights
        self._centre, self._label_looks = arrays["embedding_centre"], arrays["label_looks"]

    def vector(self, photo: Encoding, scores: np.ndarray) -> np.ndarray:
        parts = stored_profile(scores, self._weights), self._look(photo)
        return (np.concatenate(parts) / _LENGTH).astype(np.float32)

    def aim(self, target: Target, context: float | None) -> Aim:
        ranking, look = self._ranking, self._look(target.photo)
        if context is None:
            known = explained(look, target.before, self._label_looks) if target.photo else 1
            context = float(np.interp(known, [0.2, 0.5], [0.8, ranking.context]))
        look = look + (target.after - target.before) @ self._label_looks
        if target.shift is not None:
            look, context = look + target.shift, max(context, 0.5)
        objects = target.meant
        if objects is None:
            objects = query_profile(target.before, target.after, self._weights, ranking.push)
        words = 0 if target.words is None else ranking.words * target.words
        vector = self._joined((1 - context) * objects, context * unit(look) + words)
        return Aim(vector, context, None)

    def look_query(self, look: np.ndarray) -> np.ndarray:
        return self._joined(np.zeros(len(self._weights) + 1), look)

    def _look(self, photo: Encoding | None) -> np.ndarray:
        if photo is None or photo.embedding is None:
            return np.zeros_like(self._centre)
        return centred(photo.embedding, self._centre)

    def _joined(self, objects: np.ndarray, look: np.ndarray) -> np.ndarray:
        return (np.concatenate([objects, look]) * _LENGTH).astype(np.float32)
