"""The structured critic: it predicts classes and environments, and computes f from the two."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from codir_training.networks.backbones import Backbone
from codir_training.networks.frozen import BackboneOutput
from codir_training.networks.novelty import NoveltyCap


class HeadOutput(NamedTuple):
    logits: Tensor  # (n, n_c): of p.
    counts: Tensor  # (n, n_e): e - 1, the expected count of each environment's labels.
    attention: Tensor  # (n, tokens, n_c): logits of where each class is.

    def critics(self) -> Tensor:
        """Return Algorithm 1's best critic given p and e, up to a scale, (n, n_c + 1, n_e).

        The last row is the reference class, with p = 0. The 1 in e is a label that every photo
        carries, which keeps an absent class's row apart from a present one's.
        """
        p = functional.pad(self.logits.float().sigmoid(), (0, 1))[:, :, None]
        e = 1 + self.counts.float()[:, None, :]
        return (e - p) / (e * (1 + e) + p)


class Head(nn.Module):
    """The trained part: from a backbone's output to class logits and environment counts."""

    def __init__(self, width: int, n_c: int, n_e: int) -> None:
        super().__init__()
        self.where = nn.Linear(width, n_c)
        self.evidence = nn.Linear(width, n_c)
        self.overall = nn.Linear(2 * width, n_c)
        self.environments = nn.Linear(2 * width, n_e)
        self.familiar: NoveltyCap | None = None

    @torch.no_grad()
    def start_at(self, class_shares: Tensor, mean_counts: Tensor) -> None:
        """Begin by guessing the priors, whatever the photo."""
        for layer in self.where, self.evidence, self.overall, self.environments:
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.overall.bias.copy_(class_shares.logit(eps=1e-4))
        self.environments.bias.copy_(mean_counts.clamp(1e-3, 50).expm1().log())

    @torch.no_grad()
    def add_to_logits(self, weight: Tensor, bias: Tensor) -> None:
        """Take in a linear layer on the summary, which `forward` divides by 8."""
        self.overall.weight[:, : weight.shape[1]] += 8 * weight.to(self.overall.weight)
        self.overall.bias.add_(bias.to(self.overall.bias))

    def forward(self, seen: BackboneOutput) -> HeadOutput:
        # The scales set how fast each part learns beside the others.
        tokens = seen.tokens.float() / 2
        whole = torch.cat([seen.summary.float() / 2, tokens.mean(1)], 1) / 4
        attention = self.where(tokens)
        found = (attention.softmax(1) * self.evidence(tokens)).sum(1)
        counts = functional.softplus(self.environments(whole))
        logits = found + self.overall(whole)
        if self.familiar:
            logits = torch.minimum(logits, self.familiar(seen.summary))
        return HeadOutput(logits, counts, attention)


class StructuredNetwork(nn.Module):
    def __init__(self, backbone: Backbone, head: Head) -> None:
        super().__init__()
        self.backbone, self.head, self.size = backbone, head, backbone.size

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        seen = self.backbone(pixels)
        output = self.head(seen)
        heat = (output.attention - output.attention.amax(1, keepdim=True)).exp()
        grid = self.backbone.grid
        heatmaps = heat.transpose(1, 2).unflatten(2, (grid, grid))
        return {
            "critics": output.critics(),
            "heatmaps": heatmaps,
            # Not "embedding", which the exporter has already given to a node of the backbone.
            "appearance": functional.normalize(seen.summary),
            "patches": functional.normalize(seen.tokens.mean(1)),
            "tokens": seen.tokens,
        }

    def trained(self) -> nn.Module:
        """Return the module whose weights a checkpoint holds."""
        return self.head
