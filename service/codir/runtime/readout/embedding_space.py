"""Searching by objects, scene and centred embedding: a photo's, less the mean, at unit length.

A score is (1 - context) x objects + context x picture. The picture is partly the scene and partly
the embedding, which is all of it at a context of 1. The numbers were chosen on training photos.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from codir.method.embeddings import centred, explained
from codir.method.scenes import Scenes, observations
from codir.method.vectors import counted, overlap_query, padded, spread, unit
from codir.runtime.bundle.manifest import Ranking
from codir.runtime.readout.labels import Labels
from codir.runtime.readout.space import EditedScores, Encoding, Part

# How a stored vector's parts are scaled, which a query divides out again. This shapes a server's
# graph, and keeps a query's numbers in the range that it quantises. Collections hold such vectors.
_LABEL, _COUNT, _OBJECTS, _SCENE = 0.5, 0.15, 1.6, 0.8
_CLOSE_SCENE = 0.45
_WITHOUT_PHOTO = 1.25  # What an added or a removed label counts where there is no photo.


@dataclass(frozen=True)
class _Balance:
    """How one kind of query weighs objects, scene and embedding."""

    overlap: float  # What it counts that a hit has all the wanted objects.
    edit: float  # What it counts that it has an added label, or lacks a removed one.
    scene_power: int  # The embedding's share of the picture is the context to this power.
    explained: tuple[float, float]  # As the labels explain less, from the second to the first...
    most_context: float  # ...the context rises to this.
    close_objects: float  # The least that a close hit scores for its objects...
    close_embedding: float  # ...and for its embedding.
    least_context: float = 0


_ALIKE = _Balance(0.85, 0.5, 1, (0.4, 0.65), 0.97, 0.4, 0.42)
# The objects that a removal leaves may be few and small, and say little of the photo.
_REMOVING = replace(_ALIKE, least_context=0.75, close_objects=0.1, close_embedding=0.25)
# No hit can look like the photo once an object is added, so the scene replaces the embedding.
_ADDING = _Balance(0.75, 0.55, 3, (0.25, 0.45), 0.8, 0.3, 0.25)
# A text side gives a second opinion on the new object, so the others can count for more.
_ADDING_WITH_TEXT = replace(_ADDING, overlap=0.95)
# A giraffe in the scene of a toaster is more likely a wrong tag than a find, so it must be surer.
_ADDING_UNLIKE = replace(_ADDING, edit=3.0)
# `method=paper` ranks again by the objects, so its candidates lean on the scene.
_ADDING_BY_PAPER = replace(_ADDING, overlap=0.2, edit=0.5)
_CLOSE_LABEL, _CLOSE_ABSENT = 0.8, 0.1  # A close hit's scores for an added and a removed label.


class EmbeddingSpace:
    """The `SearchSpace` of label scores, scene and centred embedding, rotated together."""

    def __init__(self, ranking: Ranking, labels: Labels, arrays: dict[str, np.ndarray]):
        groups = labels.is_group
        # Each label's group, or the label itself if it has none.
        self._families = np.where(labels.parents < 0, np.arange(len(groups)), labels.parents)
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
        return spread(np.concatenate([objects, _SCENE * scene, centred_embedding], -1), self._signs)

    def likeness(
        self,
        photo: Encoding | None,
        scores: EditedScores,
        context: float | None,
        adds: bool,
        by_paper: bool,
    ) -> tuple[dict[str, Part], float]:
        balance = self._balance(scores.signs, adds, by_paper)
        if photo is None and by_paper:
            objects = self._query(
                objects=balance.overlap * overlap_query(scores.after, self._weights)
            )
            edit = self._edit(scores.signs, balance.edit)
            return {"edit": edit, "objects": Part(objects * scores.after.any(), 0)}, 0.0
        if photo is None:
            return {"edit": self._edit(scores.signs, _WITHOUT_PHOTO)}, 0.0
        embedding, scene = self._picture(photo, scores.before)
        if context is None:
            context = self._context(scores.before, embedding, balance)
            context = max(context, balance.least_context)
        for_scene = context * (1 - context**balance.scene_power) if scene.any() else 0.0
        for_picture = context - for_scene
        shift = (scores.after - scores.before) @ self._label_directions
        moved = unit(embedding + shift)
        for_objects = 1 - context
        objects = for_objects * balance.overlap * overlap_query(scores.after, self._weights)
        parts = {"edit": self._edit(scores.signs, for_objects * balance.edit)}
        parts["objects"] = Part(self._query(objects=objects), for_objects * balance.close_objects)
        parts["scene"] = Part(self._query(scene=for_scene * scene), for_scene * _CLOSE_SCENE)
        parts["picture"] = Part(
            self.embedding_query(for_picture * moved), for_picture * balance.close_embedding
        )
        return parts, context

    def label_query(self, weights: np.ndarray) -> np.ndarray:
        return self._query(objects=np.append(weights, 0))

    def embedding_query(self, centred_embedding: np.ndarray) -> np.ndarray:
        return self._query(embedding=centred_embedding)

    def _context(self, scores: np.ndarray, embedding: np.ndarray, balance: _Balance) -> float:
        """Return the default `context`, which is higher the less the labels explain the photo."""
        known = explained(embedding, scores[~self._groups], scores @ self._label_directions)
        ends = balance.most_context, self._ranking.context
        return round(float(np.interp(known, balance.explained, ends)), 2)

    def _balance(self, signs: np.ndarray, adds: bool, by_paper: bool) -> _Balance:
        """Return the weights for an edit with these `signs`."""
        if by_paper:
            return _ADDING_BY_PAPER if adds else _ALIKE
        if not adds:
            return _REMOVING if signs.any() else _ALIKE
        new, old = ({*self._families[side]} for side in (signs > 0, signs < 0))
        if new and old and new.isdisjoint(old):
            return _ADDING_UNLIKE
        return _ADDING_WITH_TEXT if self._ranking.words else _ADDING

    def _edit(self, signs: np.ndarray, weight: float) -> Part:
        """Return the part for having the added labels, and lacking the removed ones."""
        edit = weight * signs / max((signs > 0).sum(), 1)
        close = np.where(edit > 0, _CLOSE_LABEL, _CLOSE_ABSENT) @ edit
        return Part(self.label_query(edit), float(close))

    def _picture(self, photo: Encoding, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a photo's centred embedding and its scene vector."""
        assert photo.embedding is not None
        photos = scores.shape[:-1]  # The shape of a batch, or () for one photo.
        both = centred(photo.embedding.reshape(*photos, 2, -1), self._centres)
        centred_embedding, patches = both[..., 0, :], both[..., 1, :]
        if self._scenes is None:
            return centred_embedding, np.zeros((*photos, 0))
        return centred_embedding, self._scenes(observations(centred_embedding, patches, scores))

    def _query(
        self,
        objects: np.ndarray | float = 0,
        scene: np.ndarray | float = 0,
        embedding: np.ndarray | float = 0,
    ) -> np.ndarray:
        """Join the blocks of a query vector, undoing the scales of the stored ones."""
        scene, embedding = self._no_scene + scene, np.zeros(self._centres.shape[1]) + embedding
        blocks = objects / self._scales, [0], scene / _SCENE, embedding
        return spread(np.concatenate(blocks), self._signs)
