"""Groups of classes, such as `animal`, follow their members.

`parents` is (n_c,): the index of each class's group, or -1.
"""

from collections.abc import Collection

import numpy as np


def lift(scores: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Return scores, (..., n_c), in which a group is at least as likely as each member."""
    lifted, members = scores.copy(), parents >= 0
    np.maximum.at(lifted.T, parents[members], scores.T[members])
    return lifted


def spread_edit(
    add: Collection[int], remove: Collection[int], present: np.ndarray, parents: np.ndarray
) -> tuple[set[int], set[int]]:
    """Return all the classes to add and to remove, given those `present`, (n_c,), beforehand.

    An added member brings its group. A removed group takes its members with it, and a group
    goes when its last present member does.
    """
    added = {*add, *(int(parents[i]) for i in add)} - {-1}
    removed = {*remove, *np.flatnonzero(np.isin(parents, list(remove))).tolist()}
    still_held = {int(parents[i]) for i in np.flatnonzero(present) if i not in removed}
    emptied = {int(parents[i]) for i in remove if present[i]} - still_held - {-1}
    return added, (removed | emptied) - added
