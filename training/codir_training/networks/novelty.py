"""Saying "none of these", for a model whose every training photo had one of its labels.

Such a head has never had to refuse, and gives anything the nearest of its labels. So a photo that
lies far from every label's own photos has its logits capped.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# A label begins this far along the way from an unrelated photo to a typical one of its own. Nearer
# the start it would keep more of its own hard photos, and let in more strangers.
_EDGE = 0.43
_LOGIT_AT_EDGE, _STEEPNESS = -2.2, 40.0


class NoveltyCap(nn.Module):
    """From summaries, (n, width), to the highest logit that each photo may get, (n, 1)."""

    weight: Tensor
    bias: Tensor

    def __init__(self, width: int, n_c: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(n_c, width))
        self.register_buffer("bias", torch.zeros(n_c))

    def fit(self, summaries: Tensor, truth: Tensor, usual: Tensor) -> None:
        """Set each label's cap from its photos. `usual`, (width,), is the mean unit summary."""
        directions = functional.normalize(summaries.float())
        for label, shown in enumerate(truth.T):
            own = directions[shown]
            middle = functional.normalize(own.sum(0), dim=0)
            # Each against the others, as a new photo would be.
            typical = functional.cosine_similarity(own, own.sum(0) - own).median()
            unrelated = middle @ usual
            way = (typical - unrelated).nan_to_num().clamp(min=0.1)
            self.weight[label] = _STEEPNESS * middle / way
            self.bias[label] = _LOGIT_AT_EDGE - _STEEPNESS * (unrelated / way + _EDGE)

    def forward(self, summaries: Tensor) -> Tensor:
        directions = functional.normalize(summaries.float())
        return functional.linear(directions, self.weight, self.bias).amax(1, keepdim=True)
