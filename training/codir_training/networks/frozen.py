"""The default recipe's frozen backbone."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from codir.errors import InvalidInput
from codir_training.networks.pixels import IMAGENET, Normalise
from codir_training.networks.pretrained import Pretrained


class Seen(NamedTuple):
    tokens: Tensor  # (n, grid * grid, width)
    summary: Tensor  # (n, width): the backbone's own description of the whole photo.


class Dinov2(nn.Module):
    places: Tensor  # The position embeddings.

    def __init__(self, name: str, size: int | None) -> None:
        from transformers import Dinov2Model

        super().__init__()
        self.source = Pretrained.find(name)
        self.model = self.source.load(Dinov2Model)
        config = self.model.config
        self.size = size or min(224, config.image_size)
        if self.size % config.patch_size:
            raise InvalidInput(f"--image-size must be a multiple of {config.patch_size}.")
        self.grid, self.width = self.size // config.patch_size, config.hidden_size
        self.normalise = Normalise(*IMAGENET)
        # Resized once here, or the exported graph would resize them for every photo.
        blank = torch.empty(1, 1 + self.grid**2, self.width)
        places = self.model.embeddings.interpolate_pos_encoding(blank, self.size, self.size)
        self.register_buffer("places", places.detach().clone(), persistent=False)

    def forward(self, pixels: Tensor) -> Seen:
        embeddings = self.model.embeddings
        patches = embeddings.patch_embeddings(self.normalise(pixels))
        x = torch.cat([embeddings.cls_token.expand(pixels.shape[0], -1, -1), patches], 1)
        x = x + self.places
        for layer in self.model.encoder.layer:
            x = layer(x)
        x = self.model.layernorm(x)
        return Seen(x[:, 1:], x[:, 0])

    def int8_layers(self) -> list[nn.Linear]:
        return [x for x in self.model.encoder.modules() if isinstance(x, nn.Linear)]
