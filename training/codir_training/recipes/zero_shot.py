"""Adding what SigLIP knows of each label's name to what the head has learned from photos.

The two err differently, and the name tells most where a label has few photos.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from codir_training.networks.structured import Head
from codir_training.recipes.calibration import fit_logistic

_STRENGTHS = 0.0, 0.2, 0.4, 0.8  # Logits for each standard deviation of a photo's likeness.


@dataclass(frozen=True, eq=False)
class ZeroShot:
    """A linear layer from a photo's summary to more logits."""

    weight: np.ndarray  # (n_c, width)
    bias: np.ndarray  # (n_c,)

    @classmethod
    def fit(
        cls, names: np.ndarray, summaries: np.ndarray, logits: np.ndarray, truth: np.ndarray
    ) -> Self:
        """Fit the layer's strength on photos that the head never saw: nil, if names mean nothing.

        `names` is (n_c, width), `summaries` is (n, width), and the head's `logits` are (n, n_c).
        """
        likeness = summaries @ names.T
        usual, spread = likeness.mean(axis=0), max(likeness.std(axis=0).mean(), 1e-6)

        def loss(strength: float) -> float:
            odds = logits + strength * (likeness - usual) / spread
            slope, bias = fit_logistic(odds, truth)
            calibrated = slope * odds + bias
            return (np.logaddexp(0, calibrated) - truth * calibrated).sum()

        gain = min(_STRENGTHS, key=loss) / spread
        return cls(gain * names, -gain * usual)

    def add_to(self, head: Head) -> None:
        head.add_to_logits(torch.tensor(self.weight), torch.tensor(self.bias))
