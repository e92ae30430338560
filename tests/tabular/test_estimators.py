import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from codir.errors import InvalidInput
from codir.tabular import IFLClassifier, IFLFeatures, IFLRegressor
from codir.tabular.settings import PRESETS
from tests.tabular.made import blobs, customers

TABULAR = Path(__file__).parent
QUICK = {"n_estimators": 5, "inner_folds": 2, "n_clusters": 2, "n_jobs": 1}
METHODS = ["blend", "paper"]


def must_fail(estimator):
    if not isinstance(estimator, IFLFeatures):
        return {}
    why = "fit_transform hides each row's label from it by inner folding, and transform cannot"
    return dict.fromkeys(["check_transformer_general", "check_transformer_data_not_an_array"], why)


@parametrize_with_checks(
    [kind(method, **QUICK) for kind in (IFLClassifier, IFLFeatures) for method in METHODS]
    + [IFLRegressor(n_estimators=5, inner_folds=2, n_jobs=1)],
    expected_failed_checks=must_fail,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "options",
    [{"method": "blend"}, {"method": "paper"}, {"method": "paper", "strategy": "recluster"}],
)
def test_no_rows_features_depend_on_its_own_label(options):
    x, y = blobs(18)
    learner = IFLFeatures(**options, **QUICK | {"inner_folds": 3})
    features = learner.fit_transform(x, y)
    for row in range(len(y)):
        changed = y.copy()
        changed[row] = (y[row] + 1) % 3
        again = learner.fit_transform(x, changed)
        np.testing.assert_array_equal(again[row], features[row])
        assert not np.array_equal(again, features)


def clusters_by_class(classifier):
    engine = classifier._fitted.engine
    if classifier.method == "blend":
        references = [[profile.clusters for profile in engine.ensemble.profiles.by_class]]
    else:
        references = engine.learned.references
    return {
        label: [(g[place].centroids.tolist(), g[place].assignment.tolist()) for g in references]
        for place, label in enumerate(classifier.classes_)
    }


@pytest.mark.parametrize("method", METHODS)
def test_adding_a_class_leaves_the_others_clusters_and_distances_untouched(method):
    frame = customers(150)
    y = frame.pop("plan")
    new = y == "basic"  # it sorts first, so the other classes change places
    frame.loc[new, "city"] = "Oslo"
    classifier = IFLClassifier(method, n_estimators=20).fit(frame[~new], y[~new])
    clusters, distances = clusters_by_class(classifier), classifier.distances(frame)

    classifier.add_rows(frame[new], y[new])

    assert list(classifier.classes_) == ["basic", "café", "pro"]
    assert clusters.items() <= clusters_by_class(classifier).items()
    np.testing.assert_array_equal(classifier.distances(frame)[:, 1:], distances)
    assert classifier.score(frame[new], y[new]) > 0.9


def test_a_grid_search_tunes_the_features_in_a_pipeline_on_a_data_frame():
    frame = customers().astype({"joined": "datetime64[s]", "city": "category"})
    y = frame.pop("plan")
    pipeline = make_pipeline(
        IFLFeatures(**QUICK).set_output(transform="pandas"), LogisticRegression()
    )
    search = GridSearchCV(pipeline, {"iflfeatures__n_clusters": [1, 3]}, cv=2).fit(frame, y)
    assert search.best_score_ > 0.75
    assert "ifl_café_nearest" in search.best_estimator_[-1].feature_names_in_


def test_a_grid_search_picks_a_method():
    frame = customers()
    y = frame.pop("plan")
    search = GridSearchCV(IFLClassifier(**QUICK), {"method": METHODS}, cv=2).fit(frame, y)
    assert search.best_score_ > 0.75


def test_the_default_beats_plain_lightgbm_on_a_small_real_table():
    x, y = load_wine(return_X_y=True)
    ours, plain = (
        model.fit(x[::3], y[::3]).predict_proba(x[1::3])
        for model in (IFLClassifier(), LGBMClassifier(verbose=-1, n_jobs=1))
    )
    assert log_loss(y[1::3], ours) < 0.8 * log_loss(y[1::3], plain)


def test_words_of_free_text_are_learned():
    rng = np.random.default_rng(0)
    y = rng.choice(["refund", "praise"], 80)
    word = {"refund": "Broken!", "praise": "lovely"}
    frame = pd.DataFrame({"note": [f"order {n} came {word[k]} today" for n, k in enumerate(y)]})
    classifier = IFLClassifier(**QUICK).fit(frame, y)
    asked = pd.DataFrame({"note": ["it is broken", "how lovely"]})
    assert list(classifier.predict(asked)) == ["refund", "praise"]


def test_numbered_categories_are_the_same_with_and_without_a_gap():
    codes = [1, 2] * 10
    classifier = IFLClassifier(**QUICK).fit(pd.DataFrame({"x": pd.Categorical(codes)}), codes)
    for gapped in pd.Categorical([1, 2, None]), [1, 2, np.nan]:
        assert list(classifier.predict(pd.DataFrame({"x": gapped}))[:2]) == [1, 2]


def test_a_fit_is_the_same_on_any_number_of_cores():
    x, y = blobs()
    one, two = (IFLClassifier(**QUICK | {"n_jobs": n}).fit(x, y).predict_proba(x) for n in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_a_preset_sets_the_features_of_table_iv():
    x, y = blobs()
    names = IFLFeatures("paper", preset="heart").fit(x, y).get_feature_names_out()
    expected = ["1.0", "1.2_1", "1.2_2", "1.2_3", "1.3_1", "1.3_2", "1.3_3"]
    assert list(names[:7]) == [f"ifl_0_{name}" for name in expected]
    assert len(PRESETS) == 9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "best"}, "method must be one of paper, blend"),
        ({"preset": "heart"}, "method='paper'"),
        ({"method": "paper", "features": ["9.9"]}, "features must be one of 1.0"),
        ({"metrics": "manhattan"}, "cityblock"),
        ({"inner_folds": 1}, "from 2"),
    ],
)
def test_a_wrong_parameter_is_named(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        IFLClassifier(**options).fit(*blobs())


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_estimators_that_the_first_release_pickled_still_answer_and_learn():
    folder = Path(__file__).parent / "release-1"
    estimators = pickle.loads(gzip.decompress((folder / "estimators.pickle.gz").read_bytes()))
    frame = pd.read_csv(folder / "rows.csv", parse_dates=["day"])
    y = frame.pop("label")
    for name, expected in json.loads((folder / "answers.json").read_text()).items():
        again = pickle.loads(pickle.dumps(estimators[name]))
        answer = again.predict_proba if isinstance(again, IFLClassifier) else again.transform
        np.testing.assert_allclose(answer(frame[:2]), expected, atol=1e-6)
    assert estimators["IFLClassifier blend"].add_rows(frame, y).score(frame, y) > 0.9


def pickled_answers(estimator):
    rows = pd.read_csv(TABULAR / "release-1/rows.csv", parse_dates=["day"], nrows=2)
    methods = {IFLClassifier: "predict_proba", IFLFeatures: "transform", IFLRegressor: "predict"}
    return getattr(estimator, methods[type(estimator)])(rows.drop(columns="label"))


@pytest.mark.parametrize("folder", sorted(TABULAR.glob("pickles-*")), ids=lambda path: path.name)
def test_estimators_that_a_later_release_pickled_still_answer(folder):
    """Each release fitted them on the first one's rows. The samples never change."""
    estimators = pickle.loads(gzip.decompress((folder / "estimators.pickle.gz").read_bytes()))
    for name, expected in json.loads((folder / "answers.json").read_text()).items():
        np.testing.assert_allclose(pickled_answers(estimators[name]), expected, atol=1e-6)
