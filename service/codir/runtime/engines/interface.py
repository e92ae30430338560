"""What a model needs of whatever runs its network."""

from typing import Protocol

import numpy as np

from codir.runtime.bundle.manifest import Precision

Outputs = dict[str, np.ndarray]


class InferenceEngine(Protocol):
    """Runs a bundle's image network."""

    provider: str
    precision: Precision

    workers: int
    """How many threads it takes to keep it busy."""

    def run(self, pixels: np.ndarray) -> Outputs:
        """Return the outputs for one photo's `pixels`, (size, size, 3) in uint8. Thread-safe."""
