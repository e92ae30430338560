"""The paper's recipe: dense critics on a convolutional network, trained end to end."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from codir.method.environments import environment_mask
from codir.runtime.model import Encoding
from codir_training.data.photos import PhotoSet
from codir_training.data.views import View
from codir_training.loop import Batch, fit, in_order
from codir_training.networks.dense import Convnet, DenseNetwork
from codir_training.options import Options
from codir_training.recipes import TrainingResult, calibration
from codir_training.recipes.fisher import Fisher
from codir_training.task import Task, check
from codir_training.words import choose_context
from codir_training.world import World


def network(options: Options, n_c: int, pretrained: bool = False) -> DenseNetwork:
    backbone = Convnet(options.backbone, options.image_size, pretrained)
    return DenseNetwork(backbone, n_c, options.environments)


def learn(
    photos: PhotoSet, options: Options, world: World, progress: Path
) -> tuple[DenseNetwork, TrainingResult] | None:
    """Train the network end to end and set its templates. Only the first process gets a result."""
    photos = check(photos, world, seen=lambda _: False)
    task = Task.of(photos, choose_context(photos, options, world), options)
    fitted = task.fitted[task.context.known[task.fitted]]
    if left_out := len(task.fitted) - len(fitted):
        world.say(f"{left_out:,} photos have no caption, so Algorithm 1 cannot use them.")
    torch.manual_seed(options.seed)
    model = network(options, len(photos.labels), options.pretrained)
    examples, objective = PixelExamples(task, model.size), DenseObjective(model, options.rho)
    environments = environment_mask(task.context.carried[fitted], task.members)
    objective.start_at(task.truth[fitted], environments)
    groups = parameter_groups(model.backbone, model.head, options)
    losses = fit(objective, groups, examples, fitted, options, world, progress / "final.pt")
    if world.rank > 0:
        return None

    world.say("Setting templates and thresholds.")
    critics = partial(_critics, model, examples, world)
    # Section 3.0.4: two thirds of the training set give the templates, the rest the thresholds.
    for_thresholds = fitted[::3]
    for_means = np.setdiff1d(fitted, for_thresholds) if len(fitted) > 1 else fitted
    arrays, _ = calibration.template_arrays(
        critics, for_means, for_thresholds, task.truth, options.rank
    )
    held = calibration.factors_of(critics, task.held, arrays["means"], options.rank)
    encodings = [Encoding(factors, None) for factors in held]
    return model.cpu(), TrainingResult(task, arrays, arrays, encodings, losses)


@dataclass(frozen=True)
class PixelExamples:
    """Gives a photo's pixels and targets, by its number and the seed of a view."""

    task: Task
    size: int

    def __call__(self, i: int, seed: int | None) -> dict[str, np.ndarray]:
        view = View() if seed is None else View.random(np.random.default_rng(seed))
        pixels = view.pixels(self.task.photos.photos[i].open(), self.size)
        return {"pixels": pixels} | self.task.targets(i)


class DenseObjective(nn.Module):
    def __init__(self, model: DenseNetwork, rho: float) -> None:
        super().__init__()
        self.model, self.fisher = model, Fisher(*model.shape, rho)

    @torch.no_grad()
    def start_at(self, classes: np.ndarray, environments: np.ndarray) -> None:
        critics = self.fisher.start_at(torch.tensor(classes).float(), torch.tensor(environments))
        self.model.head.weight.zero_()
        self.model.head.bias.copy_(critics.flatten())

    def forward(self, batch: Batch) -> Tensor:
        critics = self.model(batch["pixels"])["critics"]
        return self.fisher(critics, batch["classes"], batch["environments"]).sum()


def parameter_groups(
    backbone: nn.Module, head: nn.Module, options: Options
) -> list[dict[str, Any]]:
    """Return AdamW's groups, in which pretrained weights move at a hundredth of the rate."""
    rate = options.learning_rate / (100 if options.pretrained else 1)
    return [
        {"params": list(backbone.parameters()), "lr": rate},
        {"params": list(head.parameters())},
    ]


@torch.inference_mode()
def _critics(
    model: DenseNetwork, examples: PixelExamples, world: World, photos: np.ndarray
) -> Iterator[tuple[np.ndarray, ...]]:
    for batch in in_order(examples, photos, world):
        parts = model(batch["pixels"])["critics"], batch["classes"], batch["environments"]
        yield tuple(part.cpu().numpy() for part in parts)
