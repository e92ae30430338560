"""A taught label's linear probe: logistic regression on centred embeddings, from a few marks.

A classifier is its weights and then its bias, (d + 1,). A photo shows the label above a logit of 0.
The numbers here were chosen on the tuning photos that docs/benchmarks.md names.
"""

import numpy as np

from codir.method.vectors import unit

_YES_WEIGHT = 50  # All yes marks together, or 1 each once there are more.
_NO_WEIGHT = 5
_BACKGROUND_WEIGHT = 200  # All unmarked photos together.
_RIDGE = 0.1
_THRESHOLD = -0.5
LIKELY_POSITIVE = 0.7  # Of the yes marks' mean similarity to each other.
LIKELY_POSITIVE_WITH_TEXT = 0.85  # A backbone that learned from text puts related kinds nearer.
_COMMON = 0.1
_TEXT_SLOPE = 60
# What its photo counts beside a box, and how much fainter the thing is in a whole photo.
_PHOTO_BESIDE_BOX, _FAINTER = 0.4, 0.6


def logits(embeddings: np.ndarray, classifiers: np.ndarray) -> np.ndarray:
    """Return the logits, (..., n_labels), of embeddings, (..., d).

    `classifiers` is (n_labels, d + 1), or one classifier alone.
    """
    return embeddings @ classifiers[..., :-1].T + classifiers[..., -1]


def sigmoid(logit: np.ndarray) -> np.ndarray:
    """Return the logistic sigmoid, in a form that cannot overflow."""
    return (1 + np.tanh(logit / 2)) / 2


def boxed_example(box: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """Return a yes for `fit`, (d,), from the unit embeddings of a `box` and of its `photo`.

    The classifier will judge whole photos, so the example is shortened to lie among those.
    """
    return _FAINTER * unit(box + _PHOTO_BESIDE_BOX * photo)


def fit(
    yes: np.ndarray,
    no: np.ndarray,
    unmarked: np.ndarray,
    prior: np.ndarray | None = None,
    margin: float = LIKELY_POSITIVE,
) -> np.ndarray:
    """Return a classifier for the embeddings `yes` against `no` and `unmarked`, each (n, d).

    This is positive-unlabelled learning: unmarked photos are weak negatives, but for those that
    are likely positives by `margin`. It needs a yes, or a `prior` classifier to shrink toward.
    """
    if not len(yes):
        assert prior is not None
        return _fit_logistic(
            no, np.zeros(len(no)), np.full(len(no), _NO_WEIGHT), prior, _RIDGE * 100
        )
    background = unmarked[~_likely_positives(yes, unmarked, margin)]
    weights = np.repeat(
        [max(_YES_WEIGHT / len(yes), 1), _NO_WEIGHT, _BACKGROUND_WEIGHT / max(len(background), 1)],
        [len(yes), len(no), len(background)],
    )
    targets = np.arange(len(weights)) < len(yes)
    start = np.zeros(yes.shape[1] + 1) if prior is None else prior
    classifier = _fit_logistic(np.vstack([yes, no, background]), targets, weights, start, 1e-3)
    classifier[-1] -= _THRESHOLD
    return classifier


def _likely_positives(yes: np.ndarray, unmarked: np.ndarray, margin: float) -> np.ndarray:
    """Return a mask, (n,), of the unmarked photos too like the yes marks to count as negatives.

    Where a label fits half the library, so would half of those negatives. So a common label
    always gets the wider margin.
    """
    total = yes.sum(axis=0)
    # How like the others a yes mark is. One alone gives no measure, and gets a usual one.
    usual = np.vecdot(yes, unit(total - yes)).mean() if len(yes) > 1 else 0.7
    wide, narrow = (unmarked @ unit(total) > max(x * usual, 0.2) for x in (LIKELY_POSITIVE, margin))
    return wide if wide.sum() > _COMMON * len(wide) else narrow


def zero_shot(direction: np.ndarray, floor: float, unmarked: np.ndarray) -> np.ndarray:
    """Return the classifier for a text's `direction`, (d,), along which a photo must pass `floor`.

    Where the best of the `unmarked` lies far past the floor, the threshold goes half way up to it.
    """
    along = unmarked @ direction if len(unmarked) else np.array([floor])
    cut = max(floor, (np.median(along) + along.max()) / 2)
    return (_TEXT_SLOPE * np.append(direction, -cut)).astype(np.float32)


def _fit_logistic(
    embeddings: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    bias_ridge: float,
) -> np.ndarray:
    """Fit weighted logistic regression with a ridge toward `prior`, by Newton's method."""
    x = np.hstack([embeddings, np.ones((len(embeddings), 1))], dtype=np.float32)
    ridge = np.append(np.full(embeddings.shape[1], _RIDGE), bias_ridge)

    def loss(theta: np.ndarray) -> float:
        z = x @ theta.astype(np.float32)
        return weights @ (np.logaddexp(0, z) - targets * z) + ridge @ (theta - prior) ** 2 / 2

    theta = prior.astype(np.float64)
    for _ in range(50):
        p = sigmoid(x @ theta.astype(np.float32))
        gradient = (weights * (p - targets)).astype(np.float32) @ x + ridge * (theta - prior)
        scaled = x * np.sqrt(weights * p * (1 - p)).astype(np.float32)[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(ridge), gradient)
        if gradient @ step < 1e-3:
            break
        before = loss(theta)
        while loss(theta - step) > before and np.abs(step).max() > 1e-6:
            step /= 2
        theta -= step
    return theta.astype(np.float32)
