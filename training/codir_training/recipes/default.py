"""The default recipe: a structured critic on a frozen backbone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from codir.method.environments import environment_mask
from codir.runtime.model import Encoding
from codir_training import calibration
from codir_training.data.photos import Photo, PhotoSet
from codir_training.features import Features
from codir_training.fisher import Fisher
from codir_training.loop import Batch, fit, in_order
from codir_training.networks.frozen import Dinov2, Seen
from codir_training.networks.structured import Head, StructuredNetwork
from codir_training.options import Options
from codir_training.recipes import Learned
from codir_training.task import Task, check, given_context
from codir_training.world import World


def network(options: Options, n_c: int) -> StructuredNetwork:
    backbone = Dinov2(options.backbone, options.image_size)
    return StructuredNetwork(backbone, Head(backbone.width, n_c, options.environments))


def learn(
    photos: PhotoSet, options: Options, world: World, progress: Path
) -> tuple[StructuredNetwork, Learned] | None:
    backbone = Dinov2(options.backbone, options.image_size)
    features = Features.of(backbone, options.copies)
    photos = check(photos, world, features.has)
    task = Task.of(photos, given_context(photos, options), options)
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
        partial(_critics, trial, examples, world), task.held, means, options.rank
    )
    shared = calibration.read_out_arrays(held, means, task.truth[task.held], photos.exclusive)
    arrays = _head_arrays(head, examples, everything, options, world)
    encodings = [Encoding(factors, None, None) for factors in held]
    learned = Learned(task, arrays | shared, trial_arrays | shared, encodings, losses)
    return StructuredNetwork(backbone, head.cpu()), learned


@dataclass(frozen=True)
class Examples:
    task: Task
    features: Features

    def __call__(self, i: int, seed: int | None) -> dict[str, np.ndarray]:
        photo, copy = self.task.photos.photos[i], (seed or 0) % self.features.copies
        example = self.features.read(photo, copy) | self.task.targets(i)
        if self.task.boxed and seed is not None:
            example["places"] = self._places(photo, copy)
        return example

    def _places(self, photo: Photo, copy: int) -> np.ndarray:
        """How far each class's boxes, or its members', cover each patch: (patches, n_c)."""
        labels, grid = self.task.labels, self.features.grid
        places = np.zeros((len(labels.names), grid * grid), np.float32)
        covered = self.features.view(photo, copy).coverage(photo.boxes, grid)
        for box, patches in zip(photo.boxes, covered, strict=True):
            row = labels.row(box.label)
            places[list({row, labels.parents[row]} - {-1})] += patches
        return places.clip(max=1).T


class Objective(nn.Module):
    """Algorithm 1's loss, and the likelihoods of p and e, which do most of the teaching."""

    def __init__(self, head: Head, n_c: int, options: Options) -> None:
        super().__init__()
        self.head, self.fisher = head, Fisher(n_c + 1, options.environments, options.rho)
        # The constraint fixes each critic's scale. Without one to learn, it would bend e instead.
        self.log_scale = nn.Parameter(torch.zeros(n_c + 1, options.environments))

    def forward(self, batch: Batch) -> Tensor:
        guess, known = self.head(_seen(batch)), batch["known"]
        classes, counts = batch["classes"], batch["environments"]
        tags = functional.binary_cross_entropy_with_logits(guess.logits, classes)
        poisson = functional.poisson_nll_loss(
            guess.counts[known], counts[known], log_input=False, reduction="none"
        )
        told = guess._replace(logits=guess.logits[known], counts=guess.counts[known])
        critics = told.critics() * self.log_scale.exp()
        fisher = self.fisher(critics, _with_reference(classes[known]), 1 + counts[known])
        if "places" in batch:
            tags = tags + 0.7 * _looking_elsewhere(guess.attention, batch["places"])
        return 30 * tags + poisson.sum() / max(poisson.numel(), 1) + fisher.mean()


def _looking_elsewhere(attention: Tensor, places: Tensor) -> Tensor:
    """A loss on how little of a class's attention falls in its boxes, where it has any.

    Labels alone let a class lean on what it usually appears with.
    """
    inside = (attention.softmax(1) * places).sum(1)
    return -((inside + 1e-3).log() * (places.amax(1) > 0)).mean()


def fit_head(
    examples: Examples, photos: np.ndarray, options: Options, world: World, state: Path
) -> tuple[Head, list[float]]:
    task, n_c = examples.task, examples.task.truth.shape[1]
    torch.manual_seed(options.seed)
    head = Head(len(examples(0, None)["summary"]), n_c, options.environments)
    word_shares = task.context.carried[photos[task.context.known[photos]]].mean(axis=0)
    head.start_at(
        torch.tensor(task.truth[photos].mean(axis=0)),
        torch.tensor(environment_mask(word_shares, task.members)),
    )
    objective = Objective(head, n_c, options)
    groups: list[dict[str, Any]] = [
        {"params": [x for x in head.parameters() if x.ndim > 1], "weight_decay": 0.3},
        {"params": [x for x in head.parameters() if x.ndim == 1]},
        {"params": [objective.log_scale]},
    ]
    return head, fit(objective, groups, examples, photos, options, world, state)


def _head_arrays(
    head: Head, examples: Examples, photos: np.ndarray, options: Options, world: World
) -> calibration.Arrays:
    critics = partial(_critics, head, examples, world)
    arrays, factors = calibration.template_arrays(
        critics, photos, photos, examples.task.truth, options.rank
    )
    # With exclusive classes for context, a "scene" would only repeat the label that a swap removes.
    sceneless = examples.task.photos.exclusive and examples.task.context.source == "classes"
    return arrays | calibration.scene_arrays(factors, arrays["means"], 0 if sceneless else 64)


@torch.inference_mode()
def _critics(
    head: Head, examples: Examples, world: World, photos: np.ndarray
) -> Iterator[tuple[np.ndarray, ...]]:
    for batch in in_order(examples, photos, world):
        environments = (1 + batch["environments"]) * batch["known"][:, None]
        parts = head(_seen(batch)).critics(), _with_reference(batch["classes"]), environments
        yield tuple(part.cpu().numpy() for part in parts)


def _seen(batch: Batch) -> Seen:
    return Seen(*(batch[field] for field in Seen._fields))


def _with_reference(classes: Tensor) -> Tensor:
    return functional.pad(classes, (0, 1))
