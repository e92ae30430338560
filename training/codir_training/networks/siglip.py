"""SigLIP's two towers, which put photos and text in one space."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import SiglipTextModel, SiglipVisionModel

from codir.errors import InvalidInput
from codir.runtime.bundle.files import TOKENIZER
from codir.runtime.text import Tokeniser
from codir_training.networks.frozen import Seen, linear_layers, load_frozen
from codir_training.networks.pixels import Normalise
from codir_training.networks.pretrained import Pretrained


class Siglip(nn.Module):
    keep = 1.0

    def __init__(self, source: Pretrained, size: int | None) -> None:
        super().__init__()
        self.source, self.model = source, _tower(source, SiglipVisionModel)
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
        return linear_layers(self.model.encoder)


class SiglipText(nn.Module):
    def __init__(self, source: Pretrained) -> None:
        super().__init__()
        self.model = _tower(source, SiglipTextModel)
        length = self.model.config.max_position_embeddings
        self._tokeniser = Tokeniser(source.file(TOKENIZER), length)

    def tokens(self, texts: Sequence[str]) -> Tensor:
        return torch.tensor([self._tokeniser(text).ids for text in texts])

    def forward(self, tokens: Tensor) -> dict[str, Tensor]:
        return {"meaning": functional.normalize(self.model(tokens).pooler_output.float())}

    def int8_layers(self) -> list[nn.Linear]:
        return linear_layers(self.model.encoder)


class _RowScaled(nn.Module):
    """The same linear layer, on rows brought to one range first.

    A few tokens reach an MLP's second layer with huge values. INT8 has one scale for all tokens,
    which would round the others to zero.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        peak = x.amax(-1, keepdim=True).clamp(min=1)  # A GELU gives nothing below -0.17.
        return functional.linear(x / peak, self.layer.weight) * peak + self.layer.bias


def _tower(source: Pretrained, kind: Any) -> Any:
    model = load_frozen(source, kind)
    for layer in model.encoder.layers:
        layer.mlp.fc2 = _RowScaled(layer.mlp.fc2)
    return model
