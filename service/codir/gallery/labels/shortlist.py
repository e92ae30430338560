"""The top k of a collection that is read a page at a time."""

import numpy as np


class Shortlist:
    """The `size` images with the lowest costs so far, the lowest first."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.numbers, self._costs = np.zeros(0, int), np.zeros(0)

    def consider(self, numbers: np.ndarray, costs: np.ndarray) -> None:
        """Take in more images, by their `numbers` and `costs`, each (n,)."""
        costs = np.append(self._costs, costs)
        kept = np.argsort(costs, kind="stable")[: self._size]
        self.numbers, self._costs = np.append(self.numbers, numbers)[kept], costs[kept]
