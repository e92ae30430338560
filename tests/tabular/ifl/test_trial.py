"""The vectorised features against the paper's algorithms, written out one row at a time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import distance as scipy_distance

from codir.tabular import IFLFeatures
from codir.tabular.dataset.folding import fold_of_rows
from codir.tabular.ifl import trial
from codir.tabular.ifl.clusters import Distance, cluster
from codir.tabular.settings import PRESETS, Hyperparameters
from tests.tabular.made import blobs

METRICS = ["euclidean", "cityblock", "cosine", "jaccard", "minkowski"]


def distance(metric, a, b):
    if metric == "jaccard":
        pairs = [(p, q) for p, q in zip(a, b, strict=True) if abs(p) > 1e-12 or abs(q) > 1e-12]
        return sum(abs(p - q) > 1e-9 for p, q in pairs) / max(1, len(pairs))
    if metric == "minkowski":
        return scipy_distance.minkowski(a, b, 3)
    return getattr(scipy_distance, metric)(a, b)


def centre(metric, members):
    return (np.median if metric == "cityblock" else np.mean)(members, axis=0)


def partition(rows, k, metric):
    found = cluster(rows, k, Distance(metric), seed=0)
    return [list(found.members(a)) for a in range(len(found.sizes))]


def reference(row, group, k, metrics, strategy):
    layer_1, layer_2, layer_3 = metrics
    before = partition(group, k, layer_1)
    grown = np.vstack([group, row])
    found = len(before)  # fewer than k under Jaccard, where all rows are equally far apart
    if strategy == "nearest":
        joined = np.argmin([distance(layer_2, row, centre(layer_1, c)) for c in before])
        after = [[*c, row] if a == joined else c for a, c in enumerate(before)]
        others, centred_by = before[joined], layer_1
    else:
        after = partition(grown, found, layer_2)
        own = next(c for c in after if np.array_equal(c[-1], row))
        others, centred_by = own[:-1] or group, layer_2
    before, after = (cs + cs[-1:] * (k - len(cs)) for cs in (before, after))
    pairs = list(zip(before, after, strict=True))
    return [
        min(distance(layer_3, row, other) for other in others),
        distance(layer_3, row, grown.mean(axis=0)),
        *(distance(layer_3, row, centre(centred_by, c)) for c in after),
        *(distance(layer_3, row, np.mean(c, axis=0)) for c in after),
        distance(layer_3, group.mean(axis=0), grown.mean(axis=0)),
        *(distance(layer_3, centre(layer_1, old), centre(centred_by, new)) for old, new in pairs),
        *(abs(len(old) / len(group) - len(new) / len(grown)) for old, new in pairs),
        *(distance(layer_3, np.mean(old, axis=0), np.mean(new, axis=0)) for old, new in pairs),
    ]


@pytest.mark.parametrize("strategy", ["nearest", "recluster"])
@pytest.mark.parametrize(
    "metrics", sorted({*((m, m, m) for m in METRICS), *(p[3] for p in PRESETS.values())})
)
def test_features_match_the_row_by_row_reference(metrics, strategy):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(37, 5))
    rows[:, :3] = rng.integers(3, size=(37, 3))  # ties and zeros, for medians and Jaccard
    group, tried = rows[:29], rows[29:]
    settings = Hyperparameters("paper", metrics=metrics, strategy=strategy)
    found = trial.features(tried, cluster(group, 3, Distance(metrics[0]), 0), 3, settings)
    expected = [reference(row, group, 3, metrics, strategy) for row in tried]
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert len(trial.feature_names(3, settings)) == found.shape[1]


def test_training_rows_are_tried_in_the_other_folds_and_new_rows_as_asked():
    x, y = blobs(36, classes=2)
    new = x[0] + 0.3
    fold = fold_of_rows(len(x), 3, seed=0)

    def expected(row, rows):
        metrics = ["euclidean"] * 3
        return np.ravel([reference(row, x[rows & (y == c)], 2, metrics, "nearest") for c in (0, 1)])

    learner = IFLFeatures("paper", inner_folds=3, n_clusters=2)
    by_row = [expected(row, fold != own) for row, own in zip(x, fold, strict=True)]
    np.testing.assert_allclose(learner.fit_transform(x, y), by_row, atol=1e-9)
    averaged = np.mean([expected(new, fold != j) for j in range(3)], axis=0)
    np.testing.assert_allclose(learner.transform([new])[0], averaged, atol=1e-9)
    whole = learner.set_params(average_folds=False).fit(x, y).transform([new])[0]
    np.testing.assert_allclose(whole, expected(new, fold >= 0), atol=1e-9)


small_rows = arrays(float, st.tuples(st.integers(1, 12), st.just(2)), elements=st.integers(-3, 3))


@given(small_rows, small_rows)
def test_the_closed_form_median_is_the_median(members, rows):
    expected = [np.median(np.vstack([members, row]), axis=0) for row in rows]
    np.testing.assert_array_equal(trial.median_with(rows, members), expected)


@given(small_rows, st.integers(1, 6), st.sampled_from(METRICS))
def test_clusters_are_sorted_never_empty_and_no_more_than_the_distinct_rows(rows, k, metric):
    found = cluster(rows, k, Distance(metric), seed=0)
    assert len(found.sizes) <= min(k, len(np.unique(rows, axis=0)))
    assert list(found.sizes) == sorted(np.bincount(found.assignment), reverse=True)
    assert found.sizes.min() > 0
    np.testing.assert_allclose(found.mean, rows.mean(axis=0), atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "minkowski"])
def test_clustering_finds_separate_groups(metric):
    truth = np.repeat([2, 0, 1], [5, 20, 10])
    rows = 50 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(35, 3))
    assert list(cluster(rows, 3, Distance(metric), seed=0).assignment) == list(truth)
