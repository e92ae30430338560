"""Linear models on all the words of the free text. Trees see only its commonest words."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.linear_model import ridge_regression

from codir.tabular.columns.terms import SLOTS
from codir.tabular.dataset.arrays import Array
from codir.tabular.learners.linear import Linear

MAX_TERMS = 100_000
MAX_WEIGHTS = 1_000_000  # terms times classes
PAIR_WEIGHT = 0.5  # most pairs of words say nothing that their words do not
LENGTH = 3.0  # of a row's vector. Against a fixed penalty, this is scikit-learn's C = 9


@dataclass(frozen=True)
class TfIdf:
    known: Array  # the hashes of the terms that two rows or more have, sorted
    weights: Array

    @classmethod
    def fit(cls, terms: sparse.csr_array, most: int) -> "TfIdf":
        found, counts = np.unique(terms.indices, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(most, (counts > 1).sum())])
        weights = np.log((1 + terms.shape[0]) / (1 + counts[kept])) + 1
        return cls(found[kept], weights * np.where(found[kept] // SLOTS % 2, PAIR_WEIGHT, 1))

    def vectors(self, terms: sparse.csr_array) -> sparse.csr_array:
        """Return unit vectors, (n, known terms + 1). Unknown terms go last, with no weight."""
        places = np.searchsorted(self.known, terms.indices)
        places[np.append(self.known, -1)[places] != terms.indices] = len(self.known)
        values = np.append(self.weights, 0)[places]
        rows = np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr))
        values /= np.sqrt(np.bincount(rows, values**2, terms.shape[0]))[rows] + 1e-12
        return sparse.csr_array(
            (values, places, terms.indptr), (terms.shape[0], len(self.known) + 1)
        )


@dataclass(frozen=True)
class TextClasses:
    """Logistic regression on the words."""

    tfidf: TfIdf
    linear: Linear

    @classmethod
    def fit(cls, terms: sparse.csr_array, y: np.ndarray) -> "TextClasses":
        tfidf = TfIdf.fit(terms, min(MAX_TERMS, MAX_WEIGHTS // (y.max() + 1)))
        return cls(tfidf, Linear.fit(LENGTH * tfidf.vectors(terms), y))

    def probabilities(self, terms: sparse.csr_array) -> np.ndarray:
        return self.linear.probabilities(LENGTH * self.tfidf.vectors(terms))


@dataclass(frozen=True)
class TextValues:
    """Ridge regression on the words and the other columns together, since their effects add up."""

    tfidf: TfIdf
    weights: Array

    @classmethod
    def fit(cls, terms: sparse.csr_array, points: np.ndarray, y: np.ndarray) -> "TextValues":
        tfidf = TfIdf.fit(terms, MAX_TERMS)
        joined = _joined(tfidf.vectors(terms), points)
        return cls(tfidf, ridge_regression(joined, y, 1.0, solver="lsqr"))

    def values(self, terms: sparse.csr_array, points: np.ndarray) -> np.ndarray:
        return _joined(self.tfidf.vectors(terms), points) @ self.weights


def _joined(vectors: sparse.csr_array, points: np.ndarray) -> sparse.csr_array:
    dense = np.column_stack([0.2 * points, np.ones(len(points))])
    return sparse.hstack([vectors, sparse.csr_array(dense)], "csr")
