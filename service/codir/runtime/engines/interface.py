"""What a model needs of whatever runs its network."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from codir.runtime.bundle.manifest import Precision

Outputs = dict[str, np.ndarray]


class InferenceEngine(Protocol):
    """Runs a bundle's image network."""

    provider: str
    precision: Precision
    output_names: list[str]

    workers: int
    """How many threads it takes to keep it busy, each with one photo."""

    batch_size: int
    """How many photos it runs together."""

    def run_batch(self, photos: Sequence[np.ndarray], names: Sequence[str]) -> list[Outputs]:
        """Return what `run` gives for each of the photos, whatever the others are. Thread-safe."""

    def run(self, pixels: np.ndarray, names: Sequence[str] | None = None) -> Outputs:
        """Return the outputs with these `names`, or all, for one photo. Thread-safe.

        `pixels` is (size, size, 3) in uint8.
        """
