"""A taught label: a logistic classifier on the look, fitted to a few marks.

A classifier is its weights and then its bias, (d + 1,). A photo shows the label above a logit of 0.
The numbers here were chosen on the tuning photos that docs/labels.md names.
"""

import numpy as np

from codir.method.vectors import unit

_YES_WEIGHT = 50  # All yes marks together, or 1 each once there are more.
_NO_WEIGHT = 5
_STAND_IN_WEIGHT = 200  # All stand-ins together.
_RIDGE = 0.1
_CUT = -0.5
SUSPECT = 0.7  # Of the yes marks' likeness to each other.
SUSPECT_WITH_TEXT = 0.85  # A backbone that learned from text puts related kinds nearer.
_COMMON = 0.1
_TEXT_SLOPE = 60


def logits(looks: np.ndarray, classifiers: np.ndarray) -> np.ndarray:
    """(..., n_labels), for looks, (..., d), and classifiers, (n_labels, d + 1) or one alone."""
    return looks @ classifiers[..., :-1].T + classifiers[..., -1]


def chance(logit: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logit / 2)) / 2


def fit(
    yes: np.ndarray,
    no: np.ndarray,
    unmarked: np.ndarray,
    prior: np.ndarray | None = None,
    suspect: float = SUSPECT,
) -> np.ndarray:
    """From looks, each (n, d). Unmarked photos stand in for "no". Needs a yes, or a `prior`."""
    if not len(yes):
        assert prior is not None
        return _newton(no, np.zeros(len(no)), np.full(len(no), _NO_WEIGHT), prior, _RIDGE * 100)
    stand_ins = unmarked[~_suspects(yes, unmarked, suspect)]
    weights = np.repeat(
        [max(_YES_WEIGHT / len(yes), 1), _NO_WEIGHT, _STAND_IN_WEIGHT / max(len(stand_ins), 1)],
        [len(yes), len(no), len(stand_ins)],
    )
    truth = np.arange(len(weights)) < len(yes)
    start = np.zeros(yes.shape[1] + 1) if prior is None else prior
    classifier = _newton(np.vstack([yes, no, stand_ins]), truth, weights, start, 1e-3)
    classifier[-1] -= _CUT
    return classifier


def _suspects(yes: np.ndarray, unmarked: np.ndarray, suspect: float) -> np.ndarray:
    """The unmarked photos, (n,), that are too like the yes marks to stand in for "no".

    Where a label fits half the library, so would half of the stand-ins. So a common label
    always gets the wider margin.
    """
    total = yes.sum(axis=0)
    # How like the others a yes mark is. One alone gives no measure, and gets a usual one.
    usual = np.vecdot(yes, unit(total - yes)).mean() if len(yes) > 1 else 0.7
    wide, narrow = (unmarked @ unit(total) > max(x * usual, 0.2) for x in (SUSPECT, suspect))
    return wide if wide.sum() > _COMMON * len(wide) else narrow


def described(direction: np.ndarray, floor: float, unmarked: np.ndarray) -> np.ndarray:
    """The classifier for a text's `direction`, (d,), along which a look must pass `floor`.

    Where the library's best match lies far past the floor, the cut goes half way up to it.
    """
    along = unmarked @ direction if len(unmarked) else np.array([floor])
    cut = max(floor, (np.median(along) + along.max()) / 2)
    return (_TEXT_SLOPE * np.append(direction, -cut)).astype(np.float32)


def _newton(
    looks: np.ndarray, truth: np.ndarray, weights: np.ndarray, prior: np.ndarray, bias_ridge: float
) -> np.ndarray:
    """Weighted logistic regression with a ridge toward `prior`, by Newton's method."""
    x = np.hstack([looks, np.ones((len(looks), 1))], dtype=np.float32)
    ridge = np.append(np.full(looks.shape[1], _RIDGE), bias_ridge)

    def loss(theta: np.ndarray) -> float:
        z = x @ theta.astype(np.float32)
        return weights @ (np.logaddexp(0, z) - truth * z) + ridge @ (theta - prior) ** 2 / 2

    theta = prior.astype(np.float64)
    for _ in range(50):
        p = chance(x @ theta.astype(np.float32))
        gradient = (weights * (p - truth)).astype(np.float32) @ x + ridge * (theta - prior)
        scaled = x * np.sqrt(weights * p * (1 - p)).astype(np.float32)[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(ridge), gradient)
        if gradient @ step < 1e-3:
            break
        before = loss(theta)
        while loss(theta - step) > before and np.abs(step).max() > 1e-6:
            step /= 2
        theta -= step
    return theta.astype(np.float32)
