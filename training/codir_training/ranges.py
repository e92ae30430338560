"""Measuring what enters each of a backbone's layers, so that it can be served in static INT8."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from codir.runtime.model import squash
from codir.runtime.static import range_name
from codir_training.data.photos import Photo
from codir_training.networks.dinov2 import Dinov2
from codir_training.world import World

# Ranges from a few photos are too narrow for the next, and double the rounding error.
PHOTOS = 128


def measure(backbone: Dinov2, photos: Sequence[Photo], world: World) -> dict[str, np.ndarray]:
    """Each layer's range over a spread of the photos, or none where there are too few."""
    if len(photos) < PHOTOS:
        return {}
    seen: dict[nn.Module, list[Tensor]] = {layer: [] for layer in backbone.int8_layers()}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen[layer] += inputs[0].flatten(0, -2).aminmax(dim=0)

    hooks = [layer.register_forward_pre_hook(note) for layer in seen]
    with torch.inference_mode():
        spread = np.linspace(0, len(photos) - 1, PHOTOS, dtype=int)
        for number in world.track(spread, "Measuring for INT8", PHOTOS):
            backbone(torch.tensor(squash(photos[number].open(), backbone.size))[None])
    for hook in hooks:
        hook.remove()
    spans = {x: torch.stack(torch.stack(seen[x]).aminmax(dim=0)) for x in backbone.int8_layers()}
    return {range_name(layer.weight.numpy().T): span.numpy() for layer, span in spans.items()}
