"""What the ensemble for classes and the ensemble for a number have in common."""

import numpy as np

from codir.tabular.dataset.scaling import Scaler
from codir.tabular.ifl.distances import weigh
from codir.tabular.learners.boosting import Boosted
from codir.tabular.learners.forest import Forest

# The boosted trees see every row. These bounds keep the rest from growing faster than they do.
FOREST_ROWS = 25_000
KERNEL_ROWS = 3000


def weighted(points: np.ndarray, forest: Forest) -> np.ndarray:
    coordinates, weights = weigh(forest.importance)
    return points[:, coordinates] * weights


def importance_in(boosted: Boosted, forest: Forest, scaler: Scaler, width: int) -> np.ndarray:
    """By encoded column: the boosted trees' share of gain plus the forest's."""
    gain = boosted.importance
    return gain / (gain.sum() or 1) + np.bincount(scaler.sources, forest.importance, width)
