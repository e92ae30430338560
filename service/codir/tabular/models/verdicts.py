"""Whether a score differs from the baseline's by more than the noise of the held-out rows.

Each score is a mean over rows, so the two models are compared row by row.
"""

import numpy as np
from scipy.stats import rankdata

from codir.tabular.dataset.dataset import HeldOut
from codir.tabular.results import Verdict

LEAST_ROWS = 30  # fewer cannot show their own noise


def classification_verdicts(held: HeldOut) -> dict[str, Verdict]:
    """Judge a classifier. Its accuracy is only better if it also beats the commonest class."""
    y, ours, plain = held.y, held.model, held.baseline
    right = (ours.argmax(axis=1) == y).astype(float)
    found = _judged(
        held,
        accuracy=right - (plain.argmax(axis=1) == y),
        log_loss=log_losses(y, plain) - log_losses(y, ours),
        auc=auc_terms(y, ours) - auc_terms(y, plain),
    )
    over_guessing = _judged(held, accuracy=right - (y == np.bincount(y).argmax()))
    if found.get("accuracy") == "better" and over_guessing.get("accuracy") != "better":
        del found["accuracy"]
    return found


def regression_verdicts(held: HeldOut) -> dict[str, Verdict]:
    ours, plain = np.abs(held.model[:, 0] - held.y), np.abs(held.baseline - held.y)
    return _judged(held, mae=plain - ours, rmse=plain**2 - ours**2, r2=plain**2 - ours**2)


def _judged(held: HeldOut, **gains: np.ndarray) -> dict[str, Verdict]:
    """Return a verdict for each score whose mean gain is over two standard errors from 0.

    A row's copies are no further evidence, so their errors are summed before they are squared.
    """
    repeats = np.arange(len(held.y)) if held.repeats is None else held.repeats
    if len(np.unique(repeats)) < LEAST_ROWS:
        return {}
    return {
        score: "better" if gain.sum() > 0 else "worse"
        for score, gain in gains.items()
        if abs(gain.sum()) > 2 * np.linalg.norm(np.bincount(repeats, gain - gain.mean()))
    }


def log_losses(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(probabilities[np.arange(len(y)), y], 1e-15))


def auc_terms(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return a term for each row: their mean is the mean AUC, and their spread gives its error.

    These are DeLong's placement values, each class against the rest. One class alone gives zeros.
    """
    present, terms = np.unique(y), np.zeros(len(y))
    for label in present if len(present) > 1 else ():
        own, scores = y == label, probabilities[:, label]
        ranks, wins = rankdata(scores), np.empty(len(y))
        wins[own] = (ranks[own] - rankdata(scores[own])) / (~own).sum()
        wins[~own] = 1 - (ranks[~own] - rankdata(scores[~own])) / own.sum()
        auc = wins[own].mean()
        terms += auc + (wins - auc) / np.where(own, own.mean(), 1 - own.mean())
    return terms / len(present)
