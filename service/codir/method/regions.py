"""Parts of a photo: which label or word lies in a box, and heat maps from likeness.

The constants were chosen on training photos.
"""

import numpy as np
import scipy

from codir.method.vectors import unit

# A softmax regression of which label a box holds, if any, on the logarithms of these two.
_SCORE_POWER, _AGREEMENT_POWER, _LOG_ODDS = 1.5, 2.9, 3.8
_WORD_SHARE, _WORD_SHARPNESS = 0.6, 50.0
_BLUR = 0.4  # In patches.
_SHARPNESS = 6.0  # Logits from the median patch to the best.


def odds_in_box(scores: np.ndarray, heatmaps: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """Return the odds that a box holds each label, and not a thing without one, (n,).

    A label has its score, (n,), and its heat map, (n, h, w). The box is `covered`, (h, w).
    """
    agreement = unit(np.sqrt(heatmaps.reshape(len(heatmaps), -1))) @ unit(covered.ravel())
    return (
        np.exp(_LOG_ODDS) * (scores + 1e-3) ** _SCORE_POWER * (agreement + 0.01) ** _AGREEMENT_POWER
    )


def toward_nearest(embedding: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Return a unit `embedding`, (d,), with a share of the nearest of the unit `words`, (n, d)."""
    cosines = np.vecdot(words, embedding.astype(np.float32))
    weights = np.exp(_WORD_SHARPNESS * (cosines - cosines.max()))
    return unit(embedding + _WORD_SHARE * unit(weights @ words))


def heatmap(likeness: np.ndarray) -> np.ndarray:
    """Return a heat map that peaks at 1, from how like a thing each patch is, (h, w)."""
    smooth = scipy.ndimage.gaussian_filter(likeness, _BLUR, mode="nearest")
    lead = max(smooth.max() - np.median(smooth), 1e-6)
    return np.exp(_SHARPNESS * (smooth - smooth.max()) / lead)
