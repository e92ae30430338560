"""Pooling some of a photo's patches in place, where they have seen the whole photo.

A crop that is encoded anew has lost its surroundings and its scale, and finds far less.
"""

from torch import Tensor, nn
from torch.nn import functional

from codir_training.networks.backbones import Backbone


class Pooling(nn.Module):
    """From `tokens`, (n, t, width), and `masks`, (n, m, t), to unit embeddings, (n, m, width)."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.free_axes = {"tokens": {1: "patches"}, "masks": {1: "masks", 2: "patches"}}

    def forward(self, tokens: Tensor, masks: Tensor) -> dict[str, Tensor]:
        return {"regions": functional.normalize(self.backbone.pooled(tokens, masks), dim=2)}
