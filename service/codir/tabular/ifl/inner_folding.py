"""The paper's features (section III-A): each row is put on trial in the other folds' classes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from codir.errors import TooLarge
from codir.tabular.dataset.arrays import in_chunks
from codir.tabular.dataset.dataset import Dataset
from codir.tabular.dataset.folding import sample, stack_classes
from codir.tabular.dataset.scaling import Scaler
from codir.tabular.ifl import trial
from codir.tabular.ifl.clusters import Clusters, cluster
from codir.tabular.settings import Hyperparameters

DEFAULT_CLUSTERS = 5  # the median of Table IV
# Feature 1.0 is quadratic. Every class of the paper's own tables is smaller than this.
ROWS_PER_CLASS = 25_000
MAX_FEATURE_CELLS = 100_000_000

Groups = tuple[Clusters | None, ...]  # by class; None where a fold has no row of it


@dataclass(frozen=True)
class PaperFeatures:
    """The clusters of each class in each inner fold, which give the paper's features."""

    scaler: Scaler
    references: tuple[Groups, ...]  # what new rows are put on trial in
    settings: Hyperparameters

    @classmethod
    def fit(cls, data: Dataset, scaler: Scaler | None = None) -> tuple["PaperFeatures", np.ndarray]:
        """Return the fitted clusters, and the rows' out-of-fold features, (n, classes, f)."""
        settings = data.settings
        k = settings.n_clusters or DEFAULT_CLUSTERS
        shape = len(data.y), data.classes, len(trial.feature_names(k, settings))
        if np.prod(shape) > MAX_FEATURE_CELLS:
            raise TooLarge(
                f"The paper's method would make {np.prod(shape):,} feature values, and the limit "
                f"is {MAX_FEATURE_CELLS:,}. Use the method 'blend', or fewer rows."
            )
        scaler = scaler or Scaler.fit(data.x, data.categorical)
        points = scaler.filled(data.x)
        fold_of = data.inner_folds()
        learned = np.empty(shape)

        def groups_of(rows: np.ndarray) -> Groups:
            layer_1 = trial.layers(settings)[0]
            by_class = (points[rows & (data.y == label)] for label in range(data.classes))
            return tuple(
                cluster(sample(members, ROWS_PER_CLASS, settings.seed), k, layer_1, settings.seed)
                if len(members)
                else None
                for members in by_class
            )

        def try_fold(fold: int) -> Groups:
            groups = groups_of(fold_of != fold)
            learned[fold_of == fold] = _on_trial(points[fold_of == fold], groups, settings)
            return groups

        references = data.run([partial(try_fold, fold) for fold in np.unique(fold_of)])
        if not settings.average_folds:
            references = [groups_of(np.ones(len(points), bool))]
        return cls(scaler, tuple(references), settings), learned

    @property
    def names(self) -> list[str]:
        return trial.feature_names(self.settings.n_clusters or DEFAULT_CLUSTERS, self.settings)

    def features(self, x: np.ndarray) -> np.ndarray:
        """Return new rows' features, (n, classes, f), averaged over the folds with the class."""
        points = self.scaler.filled(x)
        holds = np.array([[g is not None for g in groups] for groups in self.references])
        shares = holds / holds.sum(axis=0)
        found = np.stack([_on_trial(points, groups, self.settings) for groups in self.references])
        return np.einsum("rncf,rc->ncf", found, shares)

    def distances(self, x: np.ndarray) -> np.ndarray:
        """Return the distance to each class's nearest row in layer 3's metric, (n, classes)."""
        points, layer_3 = self.scaler.filled(x), trial.layers(self.settings)[2]
        # Any two folds' references hold every row between them.
        nearest = [
            np.min([layer_3.pairwise(points, g.rows).min(axis=1) for g in held if g], axis=0)
            for held in zip(*self.references[:2], strict=True)
        ]
        return np.column_stack(nearest)


def _on_trial(points: np.ndarray, groups: Groups, settings: Hyperparameters) -> np.ndarray:
    """Return the features of points against one fold's clusters, (n, classes, f)."""
    k = settings.n_clusters or DEFAULT_CLUSTERS

    def measure(rows: np.ndarray) -> np.ndarray:
        return stack_classes([trial.features(rows, g, k, settings) if g else None for g in groups])

    return in_chunks(measure, points)
