"""The default recipe: a structured critic on a frozen backbone."""

from functools import partial
from pathlib import Path

import numpy as np

from codir.runtime.model import Encoding
from codir_training.data.photos import PhotoSet
from codir_training.features import Features
from codir_training.networks.backbones import frozen_backbone
from codir_training.networks.siglip import Siglip
from codir_training.networks.structured import Head, StructuredNetwork
from codir_training.options import Options
from codir_training.recipes import Learned, calibration
from codir_training.recipes.head import Examples, critic_batches, fit_head
from codir_training.task import Task, check
from codir_training.words import choose_context, embeddings, meanings
from codir_training.world import World


def network(options: Options, n_c: int) -> StructuredNetwork:
    backbone = frozen_backbone(options.backbone, options.image_size, options.keep_patches)
    return StructuredNetwork(backbone, Head(backbone.width, n_c, options.environments))


def learn(
    photos: PhotoSet, options: Options, world: World, progress: Path
) -> tuple[StructuredNetwork, Learned] | None:
    backbone = frozen_backbone(options.backbone, options.image_size, options.keep_patches)
    features = Features.of(backbone, options.copies)
    photos = check(photos, world, features.has)
    task = Task.of(photos, choose_context(photos, options, world, backbone), options)
    features.extract(backbone, photos.photos, world)
    examples, everything = Examples(task, features), np.arange(len(task.truth))

    # The calibration must come from photos that the head has not seen. It then carries over to a
    # second head that is fitted on all of them.
    trial, losses = fit_head(examples, task.fitted, options, world, progress / "trial.pt")
    head, _ = fit_head(examples, everything, options, world, progress / "final.pt")
    if world.rank > 0:
        return None

    world.say("Setting templates, thresholds and the calibration.")
    trial_arrays = _head_arrays(trial, examples, task.fitted, options, world)
    means = trial_arrays["means"]
    held = calibration.factors_of(
        partial(critic_batches, trial, examples, world), task.held, means, options.rank
    )
    shared = calibration.read_out_arrays(held, means, task.truth[task.held], photos.exclusive)
    arrays = _head_arrays(head, examples, everything, options, world)
    found = embeddings(features, photos)
    shared |= calibration.look_arrays(found, task.truth)
    if isinstance(backbone, Siglip):
        shared["label_meanings"] = meanings(backbone, task.labels.names, world)
    encodings = [Encoding(*pair, None) for pair in zip(held, found[task.held], strict=True)]
    learned = Learned(task, arrays | shared, trial_arrays | shared, encodings, losses)
    return StructuredNetwork(backbone, head.cpu()), learned


def _head_arrays(
    head: Head, examples: Examples, photos: np.ndarray, options: Options, world: World
) -> calibration.Arrays:
    critics = partial(critic_batches, head, examples, world)
    arrays, _ = calibration.template_arrays(
        critics, photos, photos, examples.task.truth, options.rank
    )
    return arrays
