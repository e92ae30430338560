"""The arrays with which a model searches by look and scene."""

import numpy as np

from codir.method.looks import centred, fit_label_looks
from codir.method.scenes import fit_scenes, observations
from codir.method.vectors import unit
from codir_training.data.photos import Photo
from codir_training.evaluation.queries import scene_words
from codir_training.features import Features
from codir_training.recipes.calibration import Arrays
from codir_training.task import Task

_BACKGROUND = 1000  # Photos.
_SCENE_AXES = 64


def embedding(features: Features, photo: Photo) -> np.ndarray:
    """As the service stores it: the network's `appearance`, then its `patches`."""
    seen = features.read(photo)
    parts = seen["summary"], seen["tokens"].mean(axis=0, dtype=np.float32)
    return unit(np.array(parts, np.float32)).ravel()


def look_arrays(
    task: Task, photos: np.ndarray, embeddings: np.ndarray, scores: np.ndarray, seed: int
) -> Arrays:
    """From some of the task's photos, with their embeddings and label scores."""
    rng, parts = np.random.default_rng(seed), embeddings.reshape(len(photos), 2, -1)
    centres = parts.mean(axis=0)
    looks, patches = centred(parts, centres).swapaxes(0, 1)
    arrays = {
        "embedding_centre": centres[0],
        "patch_centre": centres[1],
        "label_looks": fit_label_looks(task.truth[photos].astype(np.float32), looks),
        "background": looks[rng.permutation(len(looks))[:_BACKGROUND]].astype(np.float16),
    }
    size = scores.shape[1] + 2 + looks.shape[1]  # With the count of labels, and the slack.
    told, words = task.context.known[photos], _scene_words(task)[photos]
    if told.any() and words.size:
        scenes = fit_scenes(observations(looks, patches, scores)[told], words[told], _SCENE_AXES)
        arrays |= {f"scene_{name}": x for name, x in vars(scenes).items()}
        size += scenes.axes.shape[1]
    return arrays | {"signs": rng.choice([-1.0, 1.0], size)}


def _scene_words(task: Task) -> np.ndarray:
    """Which photo has which, (n, words). Where the context is the classes, there are none."""
    if task.context.source == "classes":
        return task.context.carried[:, :0]
    return task.context.carried[:, scene_words(task.context, task.truth & ~task.labels.is_group)]
