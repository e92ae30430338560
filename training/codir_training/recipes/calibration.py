"""From a trained network's critics to the arrays that read them."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from codir.errors import InvalidInput
from codir.method.calibrated import log_odds, occupancy
from codir.method.factors import Factors, compress, represent
from codir.method.templates import fit_templates, fit_thresholds, row_cosines
from codir_training.evaluation.metrics import photo_f1

Arrays = dict[str, np.ndarray]
# For some photos' numbers, batches of their critics, class masks and environment masks.
Critics = Callable[[np.ndarray], Iterator[tuple[np.ndarray, ...]]]

_MOST_SAMPLED = 10_000
_USUAL_CUT = 0.4
_FEWEST_FOR_CUT = 200
# Where a photo has one label, the best one is right or none is; the cut only says "none of these".
_EXCLUSIVE_CUT = 0.1


def sampled(photos: np.ndarray) -> np.ndarray:
    """Return an even sample of the photos, as many as are worth holding in memory."""
    return photos[:: len(photos) // _MOST_SAMPLED + 1]


def factors_of(critics: Critics, photos: np.ndarray, means: np.ndarray, rank: int) -> list[Factors]:
    return [compress(represent(f, means), rank) for batch, _, _ in critics(photos) for f in batch]


def template_arrays(
    critics: Critics,
    for_means: np.ndarray,
    for_thresholds: np.ndarray,
    truth: np.ndarray,
    rank: int,
) -> tuple[Arrays, list[Factors]]:
    """Return E, T and t (section 3.0.4), and the factors of the photos that t was set on."""
    means, templates = fit_templates(critics(for_means))
    if not np.abs(means).max() < 1e3:  # Sound critics are near 1, and factors are kept in float16.
        raise InvalidInput("Training did not settle. Raise --epochs, or lower --learning-rate.")
    templates = templates[: truth.shape[1]]
    sample = sampled(for_thresholds)
    factors = factors_of(critics, sample, means, rank)
    cosines = np.array([row_cosines(x.matrix()[: len(templates)], templates) for x in factors])
    thresholds = fit_thresholds(cosines, truth[sample])
    return {"means": means, "templates": templates, "thresholds": thresholds}, factors


def read_out_arrays(
    factors: list[Factors], means: np.ndarray, truth: np.ndarray, exclusive: bool
) -> Arrays:
    """Fit the calibrated method's slope, biases and cut, on photos that the network never saw."""
    odds = log_odds(np.array([occupancy(x, means) for x in factors], np.float64))
    slope, bias = fit_logistic(odds, truth)
    cut = _EXCLUSIVE_CUT if exclusive else _best_cut(expit(slope * odds + bias), truth)
    return {"slope": np.array([slope]), "bias": bias, "cut": np.array([cut])}


def fit_logistic(odds: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """Fit one slope and a bias per class to `odds`, (n, n_c).

    The penalty pulls toward slope 1 and bias 0, so little data leaves the odds as they are.
    """
    unchanged = np.append(1.0, np.zeros(odds.shape[1]))
    pull = np.append(20.0, np.full(odds.shape[1], 4.0))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, change = weights[0] * odds + weights[1:], weights - unchanged
        error = expit(logits) - truth
        value = (np.logaddexp(0, logits) - truth * logits).sum() + pull @ change**2 / 2
        return value, np.append((error * odds).sum(), error.sum(axis=0)) + pull * change

    weights = minimize(loss, unchanged, jac=True, method="L-BFGS-B").x
    return weights[0], weights[1:]


def _best_cut(scores: np.ndarray, truth: np.ndarray) -> float:
    """Return the one threshold with the best F1. One a label would fit the rare ones' noise."""
    if len(truth) < _FEWEST_FOR_CUT:
        return _USUAL_CUT
    cuts = sorted(np.linspace(0.2, 0.6, 17), key=lambda cut: abs(cut - _USUAL_CUT))
    return float(max(cuts, key=lambda cut: photo_f1(scores > cut, truth).mean()))
