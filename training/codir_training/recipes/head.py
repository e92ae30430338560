"""Fitting the structured critic on cached features: its examples and its loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from codir.method.environments import environment_mask
from codir_training.data.photos import LabelledPhoto
from codir_training.features import Features
from codir_training.loop import Batch, fit, in_order
from codir_training.networks.frozen import BackboneOutput
from codir_training.networks.structured import Head
from codir_training.options import Options
from codir_training.recipes.fisher import Fisher
from codir_training.task import Task
from codir_training.world import World


@dataclass(frozen=True)
class LossWeights:
    """The weight of each term of the loss. The likelihoods of p and e do most of the teaching."""

    classes: float = 30
    boxes: float = 21
    counts: float = 1
    fisher: float = 1


USUAL = LossWeights()
_WHITENED_ON = 1000  # Photos.


@dataclass(frozen=True)
class FeatureExamples:
    """Gives a photo's cached features and targets, by its number and the seed of a view."""

    task: Task
    features: Features

    def __call__(self, i: int, seed: int | None) -> dict[str, np.ndarray]:
        photo, copy = self.task.photos.photos[i], (seed or 0) % self.features.copies
        example = self.features.read(photo, copy) | self.task.targets(i)
        if self.task.boxed and seed is not None:
            example["places"] = self._places(photo, copy)
        return example

    def _places(self, photo: LabelledPhoto, copy: int) -> np.ndarray:
        """Return how far each class's boxes, or its members', cover each patch: (patches, n_c)."""
        labels, grid = self.task.labels, self.features.grid
        places = np.zeros((len(labels.names), grid * grid), np.float32)
        covered = self.features.view(photo, copy).coverage(photo.boxes, grid)
        for box, patches in zip(photo.boxes, covered, strict=True):
            row = labels.row(box.label)
            places[list({row, labels.parents[row]} - {-1})] += patches
        return places.clip(max=1).T


class HeadObjective(nn.Module):
    def __init__(self, head: Head, n_c: int, options: Options, weights: LossWeights) -> None:
        super().__init__()
        self.head, self.fisher = head, Fisher(n_c + 1, options.environments, options.rho)
        self.weights = weights
        # The constraint fixes each critic's scale. Without one to learn, it would bend e instead.
        self.log_scale = nn.Parameter(torch.zeros(n_c + 1, options.environments))

    def forward(self, batch: Batch) -> Tensor:
        output, known = self.head(backbone_output(batch)), batch["known"]
        classes, counts = batch["classes"], batch["environments"]
        tags = functional.binary_cross_entropy_with_logits(output.logits, classes)
        poisson = functional.poisson_nll_loss(
            output.counts[known], counts[known], log_input=False, reduction="none"
        )
        captioned = output._replace(logits=output.logits[known], counts=output.counts[known])
        critics = captioned.critics() * self.log_scale.exp()
        fisher = self.fisher(critics, _with_reference(classes[known]), 1 + counts[known])
        boxes = _attention_loss(output.attention, batch["places"]) if "places" in batch else 0
        return (
            self.weights.classes * tags
            + self.weights.boxes * boxes
            + self.weights.counts * poisson.sum() / max(poisson.numel(), 1)
            + self.weights.fisher * fisher.mean()
        )


def _attention_loss(attention: Tensor, places: Tensor) -> Tensor:
    """Return a loss on how little of a class's attention falls in its boxes, where it has any.

    Labels alone let a class lean on what it usually appears with.
    """
    inside = (attention.softmax(1) * places).sum(1)
    return -((inside + 1e-3).log() * (places.amax(1) > 0)).mean()


def fit_head(
    examples: FeatureExamples,
    photos: np.ndarray,
    options: Options,
    world: World,
    state: Path,
    weights: LossWeights = USUAL,
) -> tuple[Head, list[float]]:
    """Train a new head on these `photos`, and return it with each step's loss."""
    task, n_c = examples.task, examples.task.truth.shape[1]
    torch.manual_seed(options.seed)
    head = Head(len(examples(0, None)["summary"]), n_c, options.environments)
    word_shares = task.context.carried[photos[task.context.known[photos]]].mean(axis=0)
    head.start_at(
        torch.tensor(task.truth[photos].mean(axis=0)),
        torch.tensor(environment_mask(word_shares, task.members)),
    )
    layers = _precondition(head, examples, photos)
    objective = HeadObjective(head, n_c, options, weights)
    groups: list[dict[str, Any]] = [
        {"params": [x for x in head.parameters() if x.ndim > 1], "weight_decay": 0.3},
        {"params": [x for x in head.parameters() if x.ndim == 1]},
        {"params": [objective.log_scale]},
    ]
    losses = fit(objective, groups, examples, photos, options, world, state)
    for layer in layers:
        parametrize.remove_parametrizations(layer, "weight")
    return head, losses


def _precondition(head: Head, examples: FeatureExamples, photos: np.ndarray) -> list[nn.Linear]:
    """Have the class layers learn on half-whitened inputs, so that faint directions learn too."""
    patches, wholes = [], []
    for i in photos[:: len(photos) // _WHITENED_ON + 1]:
        seen = examples.features.read(examples.task.photos.photos[i])
        patches.append(seen["tokens"][::5].copy())
        wholes.append(np.append(seen["summary"], seen["tokens"].mean(axis=0, dtype=np.float32)))
    tokens, whole = HalfWhitened(np.vstack(patches)), HalfWhitened(np.vstack(wholes))
    inputs = {head.where: tokens, head.evidence: tokens, head.overall: whole}
    for layer, whitened in inputs.items():
        parametrize.register_parametrization(layer, "weight", whitened)
    return [*inputs]


class HalfWhitened(nn.Module):
    """Turns weights on half-whitened `rows`, (n, width), into weights on the rows as they are."""

    matrix: Tensor

    def __init__(self, rows: np.ndarray) -> None:
        super().__init__()
        variances, axes = torch.linalg.eigh(torch.tensor(rows).float().T.cov())
        gains = (variances / variances.mean().clamp(min=1e-9) + 0.05) ** -0.25
        self.register_buffer("matrix", (axes * gains) @ axes.T)

    def forward(self, weight: Tensor) -> Tensor:
        return weight @ self.matrix


@torch.inference_mode()
def critic_batches(
    head: Head, examples: FeatureExamples, world: World, photos: np.ndarray
) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield batches of critics, class masks and environment masks for these `photos`."""
    for batch in in_order(examples, photos, world):
        environments = (1 + batch["environments"]) * batch["known"][:, None]
        parts = (
            head(backbone_output(batch)).critics(),
            _with_reference(batch["classes"]),
            environments,
        )
        yield tuple(part.cpu().numpy() for part in parts)


def backbone_output(batch: Batch) -> BackboneOutput:
    return BackboneOutput(*(batch[field] for field in BackboneOutput._fields))


def _with_reference(classes: Tensor) -> Tensor:
    """Append the reference class, which no photo has."""
    return functional.pad(classes, (0, 1))
