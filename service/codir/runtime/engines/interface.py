"""What a model needs of whatever runs its network."""

from typing import Protocol

import numpy as np

from codir.runtime.bundle.manifest import Precision

Outputs = dict[str, np.ndarray]


class Engine(Protocol):
    provider: str
    precision: Precision

    workers: int
    """How many threads it takes to keep it busy."""

    def run(self, pixels: np.ndarray) -> Outputs:
        """The network's outputs for one photo, (size, size, 3) in uint8. Any thread may call."""
