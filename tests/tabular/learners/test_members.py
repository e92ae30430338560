import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.tree import ExtraTreeClassifier

from codir.tabular.dataset.folding import fold_of_rows, sample_by_class
from codir.tabular.learners.forest import Forest
from codir.tabular.learners.kernel import Kernel
from codir.tabular.learners.linear import Linear, Stack
from tests.tabular.made import blobs


def test_the_forests_arrays_predict_what_its_trees_do():
    x, y = blobs(200, columns=3)
    x = x.round()  # equal rows of different classes make mixed leaves
    grower = ExtraTreeClassifier(max_features=1, random_state=np.random.RandomState(7))
    asked, _ = blobs(50, columns=3, seed=1)
    expected = np.mean([grower.fit(x, y).predict_proba(asked) for _ in range(4)], axis=0)
    found = Forest.fit(x, y, trees=4, seed=7).probabilities(asked)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_logistic_regression_agrees_with_scikit_learns():
    x, y = blobs()
    expected = LogisticRegression().fit(x, y).predict_proba(x)
    np.testing.assert_allclose(Linear.fit(x, y).probabilities(x), expected, atol=0.01)


def test_the_kernel_stretches_the_direction_that_matters():
    x = np.random.default_rng(0).normal(size=(300, 6))
    stretch = Kernel.fit(x, (np.abs(x[:, 0] + x[:, 1]) > 1).astype(int)).stretch
    along, across = (np.linalg.norm(np.array([1, s, 0, 0, 0, 0]) @ stretch) for s in (1, -1))
    assert along > 2 * across


def test_the_stack_trusts_evidence_and_not_noise():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=600)
    logits = rng.normal(size=(600, 3, 2))
    logits[np.arange(600), y, 0] += 2
    useful, noise = Stack.fit(logits, y, np.array([0.5, 0.5])).weights
    assert useful > 1.5
    assert abs(noise) < 0.2


@given(st.integers(1, 200), st.integers(0, 50), st.integers(2, 10))
def test_folds_are_even_and_stay_put_when_rows_are_added(rows, added, folds):
    fold = fold_of_rows(rows, folds, seed=3)
    assert np.ptp(np.bincount(fold, minlength=folds)) <= 1
    assert list(fold_of_rows(rows + added, folds, seed=3)[:rows]) == list(fold)


@given(st.lists(st.integers(1, 80), min_size=1, max_size=6), st.integers(6, 200))
def test_a_sample_is_bounded_and_keeps_small_classes_whole(sizes, limit):
    y = np.repeat(np.arange(len(sizes)), sizes)
    kept = np.bincount(y[sample_by_class(y, limit, seed=0)])
    assert kept.sum() <= limit
    assert (kept >= np.minimum(sizes, limit // len(sizes))).all()
