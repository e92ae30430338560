"""The scikit-learn estimators. Parameters are described in docs/ifl.md."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

import codir.tabular.libraries  # noqa: F401
from codir.errors import InvalidInput
from codir.tabular import pickles
from codir.tabular.columns.encoding import Column, Inputs, encode
from codir.tabular.columns.frames import columns_of, values_of
from codir.tabular.dataset.dataset import Dataset
from codir.tabular.dataset.rows import Rows
from codir.tabular.ifl.distances import Profiles, margins
from codir.tabular.ifl.inner_folding import PaperFeatures
from codir.tabular.learners.blend import fit_profiles
from codir.tabular.learners.classifier import Classifier
from codir.tabular.learners.regressor import Regressor
from codir.tabular.settings import PRESETS, Hyperparameters, require_one_of

# A pickled estimator names this module before those of its parts.
pickles.restore_released_names()


class _OnTables(BaseEstimator):
    """Validates and encodes the input of an estimator that takes data frames."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            checked = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
            return pd.DataFrame(checked)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if X.empty:
            raise InvalidInput(f"X has no rows or no columns: its shape is {X.shape}.")
        return X

    def _inputs(self, X: Any, columns: Sequence[Column]) -> Inputs:
        return encode(columns, values_of(self._frame(X, reset=False), columns))


def _target(frame: pd.DataFrame, y: Any, dtype: type | None) -> np.ndarray:
    if y is None:
        raise InvalidInput("This estimator requires y to be passed, but the target y is None.")
    target = column_or_1d(check_array(y, ensure_2d=False, dtype=dtype), warn=True)
    check_consistent_length(frame, target)
    return target


def _seed(state: Any) -> int:
    return int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31))


class _IFL(_OnTables):
    """The parameters that the classifier and the transformer share."""

    def __init__(
        self,
        method: str = "blend",
        *,
        preset: str | None = None,
        inner_folds: int = 5,
        n_clusters: int | None = None,
        features: Sequence[str] | None = None,
        metrics: str | Sequence[str] = "euclidean",
        minkowski_p: float = 3.0,
        strategy: str = "nearest",
        average_folds: bool = True,
        n_estimators: int = 100,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.method = method
        self.preset = preset
        self.inner_folds = inner_folds
        self.n_clusters = n_clusters
        self.features = features
        self.metrics = metrics
        self.minkowski_p = minkowski_p
        self.strategy = strategy
        self.average_folds = average_folds
        self.n_estimators = n_estimators
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _settings(self) -> Hyperparameters:
        given = self.get_params()
        preset, state = given.pop("preset"), given.pop("random_state")
        del given["n_jobs"]
        if preset is not None:
            require_one_of("preset", preset, tuple(PRESETS))
            if self.method != "paper":
                raise InvalidInput("A preset is a setting of the paper: add method='paper'.")
            names = "inner_folds", "n_clusters", "features", "metrics"
            given.update(zip(names, PRESETS[preset], strict=True))
        metrics, features = given["metrics"], given["features"]
        given["metrics"] = (metrics,) * 3 if isinstance(metrics, str) else tuple(metrics)
        given["features"] = None if features is None else tuple(features)
        return Hyperparameters(**given, seed=_seed(state))

    def _labels(self, frame: pd.DataFrame, y: Any) -> np.ndarray:
        labels = _target(frame, y, None)
        check_classification_targets(labels)
        return labels

    def _rows(self, X: Any, y: Any) -> Rows:
        """Encode the training rows, and set `classes_`."""
        frame = self._frame(X, reset=True)
        self.classes_, places = np.unique(self._labels(frame, y), return_inverse=True)
        if len(self.classes_) < 2:
            raise InvalidInput("y has only one class. A classifier needs two or more.")
        columns = columns_of(frame)
        return Rows.of(columns, values_of(frame, columns), places)


class IFLClassifier(ClassifierMixin, _IFL):
    """Classify rows of numbers, categories, dates and text, with or without gaps.

    `method="blend"` needs no tuning. `method="paper"` is inverse feature learning as published,
    and `preset` names a row of its Table IV.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on the rows `X`, a data frame or an array, and their labels `y`."""
        settings = self._settings()
        self._fitted, _ = Classifier.fit(self._rows(X, y), settings, jobs=self.n_jobs)
        self.feature_importances_ = self._fitted.importance()
        return self

    def add_rows(self, X: Any, y: Any) -> Self:
        """Learn from more rows `X` and labels `y`. A class that gets none keeps its clusters."""
        check_is_fitted(self)
        old = self._fitted
        frame = self._frame(X, reset=False)
        had, added = self.classes_[old.rows.y], self._labels(frame, y)
        unique_labels(had, added)  # refuses a mix of strings and numbers
        classes, places = np.unique(np.concatenate([had, added]), return_inverse=True)
        rows = old.rows.append(values_of(frame, old.rows.columns), places)
        self._fitted, _ = Classifier.fit(rows, old.settings, old.engine, self.n_jobs)
        self.classes_, self.feature_importances_ = classes, self._fitted.importance()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each class in `classes_`, for each row of `X`."""
        check_is_fitted(self)
        return self._fitted.outputs(self._inputs(X, self._fitted.rows.columns))

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest label of each row of `X`."""
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]

    def distances(self, X: Any) -> np.ndarray:
        """Return how far each row of `X` lies from the nearest training row of each class."""
        check_is_fitted(self)
        return self._fitted.distances(self._inputs(X, self._fitted.rows.columns))


class IFLRegressor(RegressorMixin, _OnTables):
    """Predict a number, with an interval, from the same kinds of rows. It needs no tuning."""

    def __init__(
        self,
        *,
        inner_folds: int = 5,
        n_estimators: int = 100,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.inner_folds = inner_folds
        self.n_estimators = n_estimators
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on the rows `X`, a data frame or an array, and their numbers `y`."""
        frame, seed = self._frame(X, reset=True), _seed(self.random_state)
        settings = Hyperparameters(
            "blend", self.inner_folds, n_estimators=self.n_estimators, seed=seed
        )
        targets = _target(frame, y, float)
        if len(targets) < 2:
            raise InvalidInput("X has 1 sample. A regressor needs two or more.")
        columns = columns_of(frame)
        rows = Rows.of(columns, values_of(frame, columns), targets)
        self._fitted, _ = Regressor.fit(rows, settings, self.n_jobs)
        self.feature_importances_ = self._fitted.importance()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted number for each row of `X`."""
        return self._estimates(X)[:, 0]

    def predict_interval(self, X: Any) -> np.ndarray:
        """Return the low and high end of a 90% interval for each row of `X`, (n, 2)."""
        return self._estimates(X)[:, 1:]

    def _estimates(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._fitted.outputs(self._inputs(X, self._fitted.rows.columns))


class IFLFeatures(TransformerMixin, _IFL):
    """Each class's learned features, for a classifier of your choice.

    As with scikit-learn's TargetEncoder, `fit_transform` differs from `fit` then `transform`: it
    gives each training row the features that it gets from the other folds. Train on those.
    """

    _learned: PaperFeatures | Profiles

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the classes from the rows `X` and their labels `y`."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit on `X` and `y`, and return each row's out-of-fold features."""
        settings, rows = self._settings(), self._rows(X, y)
        data = rows.dataset(settings, self.n_jobs)
        self._columns = rows.columns
        if settings.method == "paper":
            self._learned, features = PaperFeatures.fit(data)
        else:
            self._learned, features = fit_profiles(data), _out_of_fold(data)
        return self._flat(features)

    def transform(self, X: Any) -> np.ndarray:
        """Return the features of the new rows `X`."""
        check_is_fitted(self)
        x = self._inputs(X, self._columns).x
        return self._flat(self._learned.features(x))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = [f"ifl_{label}_{name}" for label in self.classes_ for name in self._learned.names]
        return np.array(names, dtype=object)

    def _flat(self, features: np.ndarray) -> np.ndarray:
        features = margins(features) if isinstance(self._learned, Profiles) else features
        return features.reshape(len(features), features[0].size)


def _out_of_fold(data: Dataset) -> np.ndarray:
    """Return the blend's features of each row, from the other folds. Column weights use labels."""
    fold_of = data.inner_folds()
    features = np.empty((len(data.y), data.classes, len(data.settings.chosen_features)))

    def measure(held: np.ndarray) -> None:
        features[held] = fit_profiles(data.subset(~held)).features(data.x[held])

    data.run([partial(measure, fold_of == fold) for fold in np.unique(fold_of)])
    return features
