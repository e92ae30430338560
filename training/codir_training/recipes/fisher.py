"""Algorithm 1's loss: the Fisher IPM between every class and every environment."""

import torch
from torch import Tensor, distributed, nn


class Fisher(nn.Module):
    multiplier: Tensor  # Lambda, (rows, n_e)

    def __init__(self, rows: int, n_e: int, rho: float) -> None:
        super().__init__()
        self.rho = rho
        self.register_buffer("multiplier", torch.zeros(rows, n_e))

    def start_at(self, classes: Tensor, environments: Tensor) -> Tensor:
        """Return the best critics that ignore the photo, (rows, n_e), and set Lambda to match.

        From zero, the two swing for hundreds of steps before the network learns anything.
        """
        shares = classes.mean(0)[:, None]
        gap = environments.mean(0) - shares
        scale = (((environments**2).mean(0) + shares) / 2).clamp(min=1e-3).sqrt()
        self.multiplier = gap.abs() / (2 * scale)
        return gap.sign() / scale

    def forward(self, critics: Tensor, classes: Tensor, environments: Tensor) -> Tensor:
        """Return the loss of each critic, (rows, n_e), which Algorithm 1 sums.

        `critics` is (n, rows, n_e), `classes` is M^c as (n, rows), and `environments` is M^e as
        (n, n_e). In training, each call also takes the multiplier's step.
        """
        n = max(len(critics), 1)
        in_class, in_environment = classes[:, :, None], environments[:, None, :]
        distance = (critics * (in_environment - in_class)).sum(0) / n
        constraint = 1 - (critics**2 * (in_environment**2 + in_class**2)).sum(0) / (2 * n)
        loss = -(distance + self.multiplier * constraint - self.rho / 2 * constraint**2)
        if self.training:
            self._step(constraint.detach() * bool(len(critics)))
        return loss

    def _step(self, constraint: Tensor) -> None:
        """Take the augmented Lagrangian's own step, which must not go through Adam."""
        if distributed.is_initialized():
            distributed.all_reduce(constraint)
            constraint /= distributed.get_world_size()
        self.multiplier = self.multiplier - self.rho * constraint
