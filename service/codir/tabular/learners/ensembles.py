"""What the ensemble for classes and the ensemble for a number have in common."""

import numpy as np

from codir.tabular.dataset.scaling import Scaler
from codir.tabular.ifl.distances import coordinate_weights
from codir.tabular.learners.boosting import Boosted
from codir.tabular.learners.forest import Forest

# The boosted trees see every row. These bounds keep the rest from growing faster than they do.
FOREST_ROWS = 25_000
KERNEL_ROWS = 3000


def weighted(points: np.ndarray, forest: Forest) -> np.ndarray:
    """Return the points' most important coordinates, scaled by the forest's importance."""
    coordinates, weights = coordinate_weights(forest.importance)
    return points[:, coordinates] * weights


def importance_in(boosted: Boosted, forest: Forest, scaler: Scaler, width: int) -> np.ndarray:
    """Return each encoded column's share of the boosted trees' gain, plus that of the forest's."""
    gain = boosted.importance
    return gain / (gain.sum() or 1) + np.bincount(scaler.sources, forest.importance, width)
