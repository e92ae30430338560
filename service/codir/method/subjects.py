"""Which labels matter most: in a photo, its subject; in examples, what they share; in a text,
what it describes.

The constants were chosen on training photos.
"""

import numpy as np

_NAME_SHARPNESS = 35.0
_TEXT_SHARPNESS = 100.0
_UNRELATED = 0.75  # About the cosine of two texts that have nothing in common.
_FLOOR = 0.02  # Added to a score, so that one missed label does not rule it out.


def subject_shares(scores: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Return each label's share of a photo's subject, (n,), summing to 1.

    `scores` say how sure each label is, and `cosines` how well its name fits the whole photo, with
    both embeddings centred.
    """
    weights = scores**2 * np.exp(_NAME_SHARPNESS * (cosines.astype(np.float64) - cosines.max()))
    return weights / max(weights.sum(), 1e-300)


def shared_labels(liked: np.ndarray, unliked: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return how much examples ask for each label, (n_c,), summing to 1 if they surely share one.

    `liked`, (n, n_c), and `unliked`, (m, n_c), are their label scores. A label counts as far as
    all the liked have it and no unliked does, if it is `allowed`, (n_c,).
    """
    shared = np.exp(np.log(liked + _FLOOR).mean(axis=0))  # The geometric mean.
    weights = allowed * shared ** min(len(liked), 3) * (1 + _FLOOR - unliked.max(axis=0, initial=0))
    weights /= max(weights.sum(), 1e-300)
    return weights * min(2 * weights @ shared, 1)


def described_shares(cosines: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Return the chance that a text describes each of some names, (n,), from its `cosines`.

    The rest of 1 is the chance that it describes none of them.
    """
    weights = priors * np.exp(_TEXT_SHARPNESS * (cosines.astype(np.float64) - _UNRELATED))
    return weights / (1 + weights.sum())
