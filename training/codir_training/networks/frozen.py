"""What the default recipe's frozen backbones share."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

from codir_training.networks.pretrained import Pretrained


class BackboneOutput(NamedTuple):
    tokens: Tensor  # (n, grid * grid, width)
    summary: Tensor  # (n, width): the backbone's own description of the whole photo.


def load_frozen(source: Pretrained, kind: Any) -> Any:
    """Load a frozen transformers model of this `kind`, whose attention exports as one operator."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    logging.set_verbosity_error()  # It would list every tensor of SigLIP's other tower.
    AttentionInterface.register("codir", _attention)
    model = kind.from_pretrained(source.checkpoint().parent, attn_implementation="codir")
    return model.eval().requires_grad_(False)


def linear_layers(module: nn.Module) -> list[nn.Linear]:
    return [x for x in module.modules() if isinstance(x, nn.Linear)]


def _attention(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, **_options: Any
) -> tuple[Tensor, None]:
    """Attend from (n, heads, tokens, size) to (n, tokens, heads, size), adding `bias` to scores."""
    if not torch.compiler.is_exporting():
        mixed = functional.scaled_dot_product_attention(query, key, value, bias)
        return mixed.transpose(1, 2), None
    if bias is not None:  # The fused operator takes one only at the scores' full size.
        scores = (query @ key.mT) * query.shape[3] ** -0.5 + bias
        return (scores.softmax(3) @ value).transpose(1, 2), None
    heads, joined = query.shape[1], [x.transpose(1, 2).flatten(2) for x in (query, key, value)]
    mixed = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        joined,
        {"num_heads": heads},
        dtype=query.dtype,
        shape=joined[0].shape,
        version=1,
    )
    return mixed.unflatten(2, (heads, -1)), None
