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
# The head favours those patches, which say nothing of a part. Chosen on training photos.
_REGION_SHARPNESS = 0.5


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
        return BackboneOutput(x[photo, representatives], self._attend(x, sizes[:, None], 1)[:, 0])

    def pooled(self, tokens: Tensor, masks: Tensor) -> Tensor:
        """Return an embedding of `tokens`, (n, t, width), under each of the `masks`, (n, m, t)."""
        return self._attend(tokens, masks, _REGION_SHARPNESS)

    def _attend(self, tokens: Tensor, weights: Tensor, sharpness: float) -> Tensor:
        """Pool `tokens`, (n, t, width), with the publisher's attention head: (n, m, width).

        Each row of `weights`, (n, m, t), says how much every token counts. The head has one fixed
        query, so the tokens are mixed before they are projected, and need no keys or values.
        """
        head, attention = self.model.head, self.model.head.attention
        shape = 3, attention.num_heads, attention.head_dim
        to_query, to_key, to_value = attention.in_proj_weight.unflatten(0, shape)
        query_bias, _, value_bias = attention.in_proj_bias.unflatten(0, shape)
        query = (to_query * head.probe[0, 0]).sum(2) + query_bias
        sought = (query[:, :, None] * to_key).sum(1) * (sharpness * attention.head_dim**-0.5)
        scores = (tokens @ sought.T).mT[:, :, None] + weights.clamp(min=1e-30).log()[:, None]
        mixed = scores.softmax(3).to(tokens.dtype) @ tokens[:, None]  # (n, heads, m, width)
        values = mixed @ to_value.mT + value_bias[:, None]
        x = attention.out_proj(values.transpose(1, 2).flatten(2))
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
        """Return the texts' embeddings. Only the last token is read, so the last layer skips the
        others. The padding cannot be skipped: SigLIP gathers the text in it."""
        *layers, last = self.model.encoder.layers
        x = self.model.embeddings(tokens)
        for layer in layers:
            x = layer(x, None)
        attention, normed = last.self_attn, last.layer_norm1(x)
        query, key, value = (
            projected.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
            for projected in (
                attention.q_proj(normed[:, -1:]),
                attention.k_proj(normed),
                attention.v_proj(normed),
            )
        )
        mixed = (query @ key.mT * attention.scale).softmax(3) @ value
        x = x[:, -1:] + attention.out_proj(mixed.transpose(1, 2).flatten(2))
        x = self.model.final_layer_norm(x + last.mlp(last.layer_norm2(x)))
        return {"meaning": functional.normalize(self.model.head(x[:, 0]).float())}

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
