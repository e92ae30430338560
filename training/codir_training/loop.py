"""The training loop of both recipes. It is seeded, and picks up where it was interrupted."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset

from codir.errors import InvalidInput
from codir.files import replacing
from codir_training.options import Options
from codir_training.world import World

Batch = dict[str, Tensor]
# From a photo's number, and a seed for its random view or None for the photo itself.
Example = Callable[[Any, Any], dict[str, Any]]

_SAVE_SECONDS = 20


@dataclass(frozen=True)
class _Examples(Dataset):
    example: Example

    def __getitem__(self, key: tuple[int, int | None]) -> dict[str, Any]:
        return self.example(*key)


def load(example: Example, keys: list[list[Any]], world: World) -> Iterator[Batch]:
    """Yield the batches of (photo, seed) pairs in `keys`, on the device."""
    loader = DataLoader(
        _Examples(example),
        batch_sampler=keys,
        num_workers=world.loaders,
    )
    for batch in loader:
        yield {name: value.to(world.device) for name, value in batch.items()}


def in_order(example: Example, photos: np.ndarray, world: World) -> Iterable[Batch]:
    """Return batches of the photos themselves, unshuffled and with no random view."""
    keys = [[(int(i), None) for i in photos[at : at + 32]] for at in range(0, len(photos), 32)]
    return world.track(load(example, keys, world), "Reading the critics", len(keys))


def fit(
    objective: nn.Module,
    groups: list[dict[str, Any]],
    example: Example,
    photos: np.ndarray,
    options: Options,
    world: World,
    state: Path,
) -> list[float]:
    """Minimise `objective(batch)` over AdamW's parameter `groups`. Returns each step's loss."""
    size = max(world.size, min(options.batch_size, len(photos)))
    per_epoch = max(1, len(photos) // size)
    steps = max(options.epochs * per_epoch, options.fewest_steps)
    objective.to(world.device).train()
    optimiser = torch.optim.AdamW(groups, options.learning_rate, weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _one_cycle(step / steps))
    parts: dict[str, Any] = {"objective": objective, "optimiser": optimiser, "schedule": schedule}
    losses: list[float] = []
    resuming = world.rank == 0 and state.exists()
    if saved := world.from_first(resuming and torch.load(state, "cpu", weights_only=True)):
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        losses = saved["losses"]
        world.say(f"Resuming after step {len(losses)} of {steps}.")

    keys = _shuffled(photos, size, steps, options.seed)[len(losses) :, world.rank :: world.size]
    batches = load(example, keys.tolist(), world)
    shared = DistributedDataParallel(objective) if world.size > 1 else objective
    saved_at = time.monotonic()
    for batch in world.track(batches, f"Fitting on {len(photos):,} photos", len(keys)):
        torch.manual_seed(hash((options.seed, len(losses), world.rank)))
        with world.autocast():
            loss = shared(batch)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise InvalidInput("Training diverged. Lower --learning-rate or --rho.")
        due = len(losses) == steps or time.monotonic() - saved_at > _SAVE_SECONDS
        if due and world.rank == 0:
            with replacing(state) as path:
                torch.save({k: x.state_dict() for k, x in parts.items()} | {"losses": losses}, path)
            saved_at = time.monotonic()
    objective.eval()
    return losses


def _one_cycle(done: float) -> float:
    """Return the share of the full learning rate: up over the first fifth of the run, then down."""
    if done < 0.2:
        return 0.04 + 0.96 * done / 0.2
    return (1 + math.cos(math.pi * (done - 0.2) / 0.8)) / 2


def _shuffled(photos: np.ndarray, size: int, steps: int, seed: int) -> np.ndarray:
    """Return the whole run's (photo, view seed) pairs, (steps, size, 2)."""
    rng, needed = np.random.default_rng(seed), steps * size
    order = np.concatenate([rng.permutation(photos) for _ in range(needed // len(photos) + 1)])
    return np.stack([order[:needed], rng.integers(2**31, size=needed)], 1).reshape(steps, size, 2)
