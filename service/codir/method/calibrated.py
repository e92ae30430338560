"""`method=calibrated`: the read-out and the edit for a structured critic.

That critic is f_ij = (e_j - p_i) / (e_j (1 + e_j) + p_i), where p_i is the chance of class i and
e_j >= 1 the expected count of environment j's labels. The last row is a reference class with
p = 0, so it shows what an absent class looks like in this very image.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from codir.method.factors import Factors


def absent_row(factors: Factors, means: np.ndarray) -> np.ndarray:
    """Return the critics at p = 0, b = 1 / (1 + e), (n_e,), from the reference row."""
    # e >= 1 bounds b, but truncation to rank k may step outside the bounds.
    return (means[-1] - np.vecmat(factors.u[..., -1, :] * factors.s, factors.v)).clip(1e-3, 0.5)


def present_step(absent: np.ndarray) -> np.ndarray:
    """Return how a row of D moves, (n_e,), when p goes from 0 to 1."""
    e = 1 / absent - 1
    return absent - (e - 1) / (e * e + e + 1)


def occupancy(factors: Factors, means: np.ndarray) -> np.ndarray:
    """Return how far each class's row lies on the way from absent (0) to present (1), (n_c,).

    It is measured in the image's own basis V, where U S = D V' holds exactly at any rank. In the
    full space, the part of E that rank k drops would be read as faint objects.
    """
    critics = means @ factors.v.mT - factors.u * factors.s[..., None, :]
    step = np.matvec(factors.v, present_step(absent_row(factors, means)))
    along = np.matvec(critics[..., -1:, :] - critics[..., :-1, :], step)
    return (along / np.maximum(np.vecdot(step, step), 1e-12)[..., None]).clip(0, 1)


def log_odds(occupancies: np.ndarray) -> np.ndarray:
    """Return the logit of occupancies, kept finite at 0 and 1."""
    return np.log((occupancies + 0.001) / (1.001 - occupancies))


@dataclass(frozen=True, eq=False)
class Calibrated:
    """Label scores by Platt scaling of each class's occupancy, and edits that set it."""

    means: np.ndarray  # E, (n_c + 1, n_e)
    slope: float
    bias: np.ndarray  # (n_c,)
    cut: float  # A label is present above this score.

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Return the read-out that a bundle's `arrays` hold."""
        return cls(arrays["means"], arrays["slope"].item(), arrays["bias"], arrays["cut"].item())

    def scores(self, factors: Factors) -> np.ndarray:
        """Return q, (n_c,): the calibrated chance that each class is in the image of `factors`."""
        logits = self.slope * log_odds(occupancy(factors, self.means)) + self.bias
        return 1 / (1 + np.exp(-logits))

    def edit(self, factors: Factors, add: Iterable[int], remove: Iterable[int]) -> Factors:
        """Return `factors` with the rows of U at p = 1 for `add`, and at p = 0 for `remove`."""
        step = factors.project(present_step(absent_row(factors, self.means)))

        def absent(i: int) -> np.ndarray:
            """Return the row of U that class `i` would have at p = 0."""
            return factors.u[-1] + factors.project(self.means[i] - self.means[-1])

        return factors.with_rows(
            {i: absent(i) for i in remove} | {i: absent(i) + step for i in add}
        )
