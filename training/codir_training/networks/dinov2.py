"""DINOv2, made faster by dropping the patches that repeat another."""

import torch
from torch import Tensor, nn
from transformers import Dinov2Model

from codir.errors import InvalidInput
from codir_training.networks.frozen import BackboneOutput, linear_layers, load_frozen
from codir_training.networks.patches import distinct
from codir_training.networks.pixels import IMAGENET, Normalise
from codir_training.networks.pretrained import Pretrained

# Dropping costs as much accuracy late as early, and less in several steps than in one. Merging
# the patches, as SigLIP does, would blur positions here, and measures worse.
_DROPPING_LAYERS = 1, 2, 3


class Dinov2(nn.Module):
    places: Tensor  # The position embeddings.

    def __init__(self, source: Pretrained, size: int | None, keep: float) -> None:
        super().__init__()
        self.source, self.model, self.keep = source, load_frozen(source, Dinov2Model), keep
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

    def forward(self, pixels: Tensor) -> BackboneOutput:
        n, embeddings = pixels.shape[0], self.model.embeddings
        patches = embeddings.patch_embeddings(self.normalise(pixels))
        x = torch.cat([embeddings.cls_token.expand(n, -1, -1), patches], 1) + self.places
        photo = torch.arange(n, device=x.device)[:, None]
        representatives = torch.arange(self.grid**2, device=x.device).expand(n, -1)
        for number, layer in enumerate(self.model.encoder.layer):
            if number in _DROPPING_LAYERS and self.keep < 1:
                count = round(self.grid**2 * self.keep ** (number / len(_DROPPING_LAYERS)))
                kept, nearest = distinct(layer.norm1(x[:, 1:]), max(1, count))
                x = torch.cat([x[:, :1], x[photo, kept + 1]], 1)
                representatives = nearest.gather(1, representatives)
            x = layer(x)
        x = self.model.layernorm(x)
        return BackboneOutput(x[photo, representatives + 1], x[:, 0])

    def pooled(self, tokens: Tensor, masks: Tensor) -> Tensor:
        """Return the mean of `tokens`, (n, t, width), under each of the `masks`, (n, m, t)."""
        return masks @ tokens / masks.sum(2, keepdim=True)

    def int8_layers(self) -> list[nn.Linear]:
        return linear_layers(self.model.encoder)
