"""The default recipe's frozen backbones: DINOv2 and SigLIP."""

import json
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
    has_text = False

    def __init__(self, source: Pretrained, size: int | None) -> None:
        from transformers import Dinov2Model

        super().__init__()
        self.source, self.model = source, source.load(Dinov2Model)
        config = self.model.config
        self.size = size or min(224, config.image_size)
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


class Siglip(nn.Module):
    has_text = True

    def __init__(self, source: Pretrained, size: int | None) -> None:
        from transformers import SiglipVisionModel

        super().__init__()
        self.source, self.model = source, source.load(SiglipVisionModel)
        config = self.model.config
        if size not in (None, config.image_size):
            raise InvalidInput(f"This backbone's --image-size is fixed at {config.image_size}.")
        self.size = config.image_size
        self.grid, self.width = self.size // config.patch_size, config.hidden_size
        self.normalise = Normalise((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))

    def forward(self, pixels: Tensor) -> Seen:
        output = self.model(self.normalise(pixels))
        return Seen(output.last_hidden_state, output.pooler_output)

    def int8_layers(self) -> list[nn.Linear]:
        """All but each MLP's second layer, whose inputs have outliers that INT8 cannot span."""
        layers = self.model.encoder.named_modules()
        return [x for name, x in layers if isinstance(x, nn.Linear) and not name.endswith("fc2")]


Backbone = Dinov2 | Siglip


def frozen_backbone(name: str, size: int | None) -> Backbone:
    source = Pretrained.find(name)
    kinds: dict[str, type[Backbone]] = {"dinov2": Dinov2, "siglip": Siglip}
    kind = json.loads(source.file("config.json").read_bytes()).get("model_type")
    if kind not in kinds:
        raise InvalidInput(f"{name} is a {kind} model. Only DINOv2 and SigLIP can be used.")
    return kinds[kind](source, size).eval()
