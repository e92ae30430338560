"""SigLIP's two towers, which put photos and text in one space. The first merges like patches."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import SiglipTextModel, SiglipVisionModel

from codir.errors import InvalidInput
from codir.runtime.bundle.files import TOKENIZER
from codir.runtime.text import Tokeniser
from codir_training.networks.frozen import BackboneOutput, linear_layers, load_frozen
from codir_training.networks.patches import distinct, merged
from codir_training.networks.pixels import Normalise
from codir_training.networks.pretrained import Pretrained

# How far through the layers patches are merged, and the power of `keep` that is then left. In its
# first half SigLIP picks blank patches to gather the whole photo in, so all must stay until then.
_MERGES = (0.5, 1 / 3), (0.6, 2 / 3), (0.7, 1)


class Siglip(nn.Module):
    def __init__(self, source: Pretrained, size: int | None, keep: float) -> None:
        super().__init__()
        self.source, self.model, self.keep = source, _tower(source, SiglipVisionModel), keep
        config = self.model.config
        if size not in (None, config.image_size):
            raise InvalidInput(f"This backbone's --image-size is fixed at {config.image_size}.")
        self.size = config.image_size
        self.grid, self.width = self.size // config.patch_size, config.hidden_size
        self.normalise = Normalise((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))
        self._counts = {
            int(depth * config.num_hidden_layers): max(1, round(self.grid**2 * keep**power))
            for depth, power in _MERGES
            if keep < 1
        }

    def forward(self, pixels: Tensor) -> BackboneOutput:
        x = self.model.embeddings(self.normalise(pixels))
        photo = torch.arange(x.shape[0], device=x.device)[:, None]
        representatives = torch.arange(self.grid**2, device=x.device).expand(x.shape[0], -1)
        sizes, bias = torch.ones_like(x[:, :, 0]), None
        for number, layer in enumerate(self.model.encoder.layers):
            if count := self._counts.get(number):
                _, nearest = distinct(layer.layer_norm1(x), count)
                x, sizes = merged(x, sizes, nearest, count)
                representatives = nearest.gather(1, representatives)
                bias = sizes.log()[:, None, None]  # A token draws the attention of all its patches.
            x = layer(x, bias)
        x = self.model.post_layernorm(x)
        return BackboneOutput(x[photo, representatives], self._pooled(x, sizes))

    def _pooled(self, tokens: Tensor, sizes: Tensor) -> Tensor:
        """Pool tokens with the publisher's attention head, counting each by its size."""
        head = self.model.head
        probe = head.probe.expand(tokens.shape[0], -1, -1)
        x = head.attention(probe, tokens, tokens, key_padding_mask=sizes.log())[0][:, 0]
        return x + head.mlp(head.layernorm(x))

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
    """Load one of SigLIP's towers, with its MLPs made safe for INT8."""
    model = load_frozen(source, kind)
    for layer in model.encoder.layers:
        layer.mlp.fc2 = _RowScaled(layer.mlp.fc2)
    return model
