"""Doing without the patches that repeat another, since a layer's cost is by the patch."""

import torch
from torch import Tensor
from torch.nn import functional


def distinct(tokens: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return the `count` of `tokens`, (n, t, width), that are least like any before them.

    Returns their places in order, (n, count), and for every token the one among them that it is
    most like, (n, t).
    """
    with torch.autocast(tokens.device.type, enabled=False):
        directions = functional.normalize(tokens.float(), dim=2)
        likeness = directions @ directions.mT
    order = torch.arange(tokens.shape[1], device=tokens.device)
    repeats = likeness.masked_fill(order[:, None] <= order, -2).amax(2)
    kept = repeats.topk(count, largest=False).indices.sort().values
    photo = torch.arange(tokens.shape[0], device=tokens.device)[:, None]
    return kept, likeness[photo, kept].argmax(1)


def merged(tokens: Tensor, sizes: Tensor, groups: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return the mean token and the size of each of `count` groups (Bolya et al., 2023).

    `sizes`, (n, t), is how many patches each token stands for, and `groups`, (n, t), where it goes.
    """
    members = groups[:, None] == torch.arange(count, device=tokens.device)[:, None]
    shares = members * sizes[:, None]
    # Of two equal tokens that are both kept, the second is left with no members.
    totals = shares.sum(2).clamp(min=1e-3)
    return (shares / totals[:, :, None]) @ tokens, totals
