"""Environments: fixed random sets of context labels (section 3.0.1)."""

import numpy as np


def sample_environments(n_l: int, n_e: int, most_labels: int, seed: int) -> np.ndarray:
    """Return Algorithm 1's V, (n_l, n_e): each column marks 1 to R different random labels."""
    rng = np.random.default_rng(seed)
    members = np.zeros((n_l, n_e), np.float32)
    for column in members.T:
        size = rng.integers(1, min(most_labels, n_l), endpoint=True)
        column[rng.choice(n_l, size, replace=False)] = 1
    return members


def environment_mask(context: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Return Algorithm 1's M^e, (n, n_e): how many of each environment's labels an image carries.

    `context` is (n, n_l) and `members` is (n_l, n_e).
    """
    return context.astype(np.float32) @ members
