"""The arrays with which a model searches by centred embedding and scene."""

import numpy as np

from codir.method.embeddings import centred, fit_label_directions
from codir.method.scenes import fit_scenes, observations
from codir.method.vectors import unit
from codir_training.data.photos import LabelledPhoto
from codir_training.evaluation.queries import scene_words
from codir_training.features import Features
from codir_training.recipes.calibration import Arrays
from codir_training.task import Task

_BACKGROUND = 1000  # Photos.
_SCENE_AXES = 64


def embedding(features: Features, photo: LabelledPhoto) -> np.ndarray:
    """Return a photo's embedding as the service stores it: `appearance`, then `patches`."""
    seen = features.read(photo)
    parts = seen["summary"], seen["tokens"].mean(axis=0, dtype=np.float32)
    return unit(np.array(parts, np.float32)).ravel()


def embedding_arrays(
    task: Task, photos: np.ndarray, embeddings: np.ndarray, scores: np.ndarray, seed: int
) -> Arrays:
    """Fit the centres, label directions and scene model on some of the task's photos."""
    rng, parts = np.random.default_rng(seed), embeddings.reshape(len(photos), 2, -1)
    centres = parts.mean(axis=0)
    summaries, patches = centred(parts, centres).swapaxes(0, 1)
    arrays = {
        "embedding_centre": centres[0],
        "patch_centre": centres[1],
        "label_looks": fit_label_directions(task.truth[photos].astype(np.float32), summaries),
        "background": summaries[rng.permutation(len(photos))[:_BACKGROUND]].astype(np.float16),
    }
    size = scores.shape[1] + 2 + summaries.shape[1]  # With the count of labels, and the slack.
    captioned, words = task.context.known[photos], _scene_words(task)[photos]
    if captioned.any() and words.size:
        scenes = fit_scenes(
            observations(summaries, patches, scores)[captioned], words[captioned], _SCENE_AXES
        )
        arrays |= {f"scene_{name}": x for name, x in vars(scenes).items()}
        size += scenes.axes.shape[1]
    return arrays | {"signs": rng.choice([-1.0, 1.0], size)}


def _scene_words(task: Task) -> np.ndarray:
    """Return which photo has which scene word, (n, words). Classes as context give none."""
    if task.context.source == "classes":
        return task.context.carried[:, :0]
    return task.context.carried[:, scene_words(task.context, task.truth & ~task.labels.is_group)]
