"""The paper's method: boosted trees on a table's columns and each class's trial features."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from codir.errors import TooLarge
from codir.tabular import trial
from codir.tabular.arrays import in_chunks
from codir.tabular.boosting import Boosted
from codir.tabular.clusters import Clusters, cluster
from codir.tabular.folding import fold_of_rows, sample, stack_classes
from codir.tabular.scaling import Scaler
from codir.tabular.settings import Settings
from codir.tabular.training import HeldOut, Task, widen

DEFAULT_CLUSTERS = 5  # the median of Table IV
# Feature 1.0 is quadratic. Every class of the paper's own tables is smaller than this.
ROWS_PER_CLASS = 25_000
MAX_FEATURE_CELLS = 100_000_000

Groups = tuple[Clusters | None, ...]  # by class; None where a fold has no row of it


@dataclass(frozen=True)
class PaperFeatures:
    scaler: Scaler
    references: tuple[Groups, ...]  # what new rows are put on trial in
    settings: Settings

    @classmethod
    def fit(cls, task: Task, scaler: Scaler | None = None) -> tuple["PaperFeatures", np.ndarray]:
        """Also the training rows' features, (n, classes, f), each from the other folds' rows."""
        settings = task.settings
        k = settings.n_clusters or DEFAULT_CLUSTERS
        shape = len(task.y), task.classes, len(trial.feature_names(k, settings))
        if np.prod(shape) > MAX_FEATURE_CELLS:
            raise TooLarge(
                f"The paper's method would make {np.prod(shape):,} feature values, and the limit "
                f"is {MAX_FEATURE_CELLS:,}. Use the method 'blend', or fewer rows."
            )
        scaler = scaler or Scaler.fit(task.x, task.categorical)
        points = scaler.filled(task.x)
        fold_of = fold_of_rows(len(points), settings.inner_folds, settings.seed)
        learned = np.empty(shape)

        def groups_of(rows: np.ndarray) -> Groups:
            layer_1 = trial.layers(settings)[0]
            by_class = (points[rows & (task.y == label)] for label in range(task.classes))
            return tuple(
                cluster(sample(members, ROWS_PER_CLASS, settings.seed), k, layer_1, settings.seed)
                if len(members)
                else None
                for members in by_class
            )

        def play(fold: int) -> Groups:
            groups = groups_of(fold_of != fold)
            learned[fold_of == fold] = _on_trial(points[fold_of == fold], groups, settings)
            return groups

        references = task.run([partial(play, fold) for fold in np.unique(fold_of)])
        if not settings.average_folds:
            references = [groups_of(np.ones(len(points), bool))]
        return cls(scaler, tuple(references), settings), learned

    @property
    def names(self) -> list[str]:
        return trial.feature_names(self.settings.n_clusters or DEFAULT_CLUSTERS, self.settings)

    def features(self, x: np.ndarray) -> np.ndarray:
        """(n, classes, f), averaged over the references that hold the class."""
        points = self.scaler.filled(x)
        holds = np.array([[g is not None for g in groups] for groups in self.references])
        shares = holds / holds.sum(axis=0)
        found = np.stack([_on_trial(points, groups, self.settings) for groups in self.references])
        return np.einsum("rncf,rc->ncf", found, shares)

    def distances(self, x: np.ndarray) -> np.ndarray:
        """To each class's nearest row under layer 3's metric, (n, classes)."""
        points, layer_3 = self.scaler.filled(x), trial.layers(self.settings)[2]
        # Any two folds' references hold every row between them.
        nearest = [
            np.min([layer_3.pairwise(points, g.rows).min(axis=1) for g in held if g], axis=0)
            for held in zip(*self.references[:2], strict=True)
        ]
        return np.column_stack(nearest)


def _on_trial(points: np.ndarray, groups: Groups, settings: Settings) -> np.ndarray:
    k = settings.n_clusters or DEFAULT_CLUSTERS

    def measure(rows: np.ndarray) -> np.ndarray:
        return stack_classes([trial.features(rows, g, k, settings) if g else None for g in groups])

    return in_chunks(measure, points)


@dataclass(frozen=True)
class Paper:
    learned: PaperFeatures
    trees: Boosted
    method: Literal["paper"] = "paper"

    @classmethod
    def fit(cls, task: Task, earlier: "Paper | None") -> "Paper":
        learned, features = PaperFeatures.fit(task, earlier.learned.scaler if earlier else None)
        # The paper also multiplies each class's features by a constant, which no tree can notice.
        extended = _extend(task.x, features)
        categorical = np.pad(task.categorical, (0, features[0].size))
        # With LightGBM's 20 rows to a leaf, a table of under 40 could not be split at all.
        boosting = task.boosting() | {"min_data_in_leaf": min(20, max(1, len(task.y) // 4))}
        return cls(learned, Boosted.fit(extended, task.y, categorical, **boosting))

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return in_chunks(
            lambda rows: self.trees.probabilities(_extend(rows, self.learned.features(rows))), x
        )

    def distances(self, x: np.ndarray) -> np.ndarray:
        return in_chunks(self.learned.distances, x)

    def importance(self, width: int) -> np.ndarray:
        """By encoded column: the gain of the trees' splits on the column itself."""
        return self.trees.importance[:width]


def _extend(x: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.hstack([x, features.reshape(len(x), features[0].size)])


def hold_out(task: Task) -> HeldOut | None:
    """The whole method, inner folding included, fitted again without each scored fold."""

    def play(rest: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, ...]:
        present, y = np.unique(task.y[rest], return_inverse=True)
        part = replace(task, x=task.x[rest], y=y, classes=len(present), jobs=1)
        plain = Boosted.fit(part.x, y, task.categorical, **part.boosting())
        found = (model.probabilities(task.x[held]) for model in (Paper.fit(part, None), plain))
        return task.y[held], *(widen(p, present, task.classes) for p in found)

    rounds = task.run([partial(play, *rows) for rows in task.held_out_folds().values()])
    return HeldOut(*map(np.concatenate, zip(*rounds, strict=True))) if rounds else None
