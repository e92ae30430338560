"""Logistic regression, in the two places where the blend needs it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from codir.tabular.dataset.arrays import Array

# How many rows' worth of belief the stack's starting point gets.
WEIGHT_PRIOR = 10.0
BIAS_PRIOR = 20.0


@dataclass(frozen=True)
class Linear:
    """Multinomial logistic regression with an L2 penalty."""

    weights: Array  # (h, classes)
    bias: Array  # (classes,)

    @classmethod
    def fit(cls, points: np.ndarray, y: np.ndarray) -> "Linear":
        # scikit-learn's warns when it stops early, and a warning cannot be silenced in one thread.
        truth = np.eye(y.max() + 1)[y]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            table = flat.reshape(-1, truth.shape[1])
            weights, bias = table[:-1], table[-1]
            log_p = log_softmax(points @ weights + bias, axis=1)
            error = np.exp(log_p) - truth
            gradient = np.vstack([points.T @ error + weights, error.sum(axis=0)])
            return np.square(weights).sum() / 2 - (log_p * truth).sum(), gradient.ravel()

        start = np.zeros((points.shape[1] + 1) * truth.shape[1])
        found = minimize(
            loss, start, jac=True, method="L-BFGS-B", tol=1e-5, options={"maxiter": 80}
        )
        table = found.x.reshape(-1, truth.shape[1])
        return cls(table[:-1], table[-1])

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        return softmax(points @ self.weights + self.bias, axis=1)


@dataclass(frozen=True)
class Stack:
    """The stacker: a conditional logit, with one weight for each kind of input across classes.

    With a dozen weights, it can be fitted on a hundred rows and for a class that has three.
    """

    weights: Array  # (kinds,)
    bias: Array  # (classes,)

    @classmethod
    def fit(cls, logits: np.ndarray, y: np.ndarray, start: np.ndarray) -> "Stack":
        """Fit on `logits`, (n, classes, kinds). With few rows, the weights stay near `start`."""
        _, classes, kinds = logits.shape
        truth = np.eye(classes)[y]
        centre = np.concatenate([start, np.zeros(classes)])
        prior = np.repeat([WEIGHT_PRIOR, BIAS_PRIOR], [kinds, classes])

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            log_p = log_softmax(logits @ flat[:kinds] + flat[kinds:], axis=1)
            error = np.exp(log_p) - truth
            gradient = np.concatenate([np.tensordot(error, logits, 2), error.sum(axis=0)])
            pull = prior * (flat - centre)
            return pull @ (flat - centre) / 2 - (log_p * truth).sum(), gradient + pull

        found = minimize(loss, centre, jac=True, method="L-BFGS-B", tol=1e-7).x
        return cls(found[:kinds], found[kinds:])

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits @ self.weights + self.bias, axis=1)
