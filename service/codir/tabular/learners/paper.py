"""The paper's method: boosted trees on a table's columns and each class's trial features."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from codir.tabular.columns.encoding import Inputs
from codir.tabular.dataset.arrays import in_chunks
from codir.tabular.dataset.dataset import Dataset, HeldOut, pad_classes
from codir.tabular.ifl.inner_folding import PaperFeatures
from codir.tabular.learners.boosting import Boosted


@dataclass(frozen=True)
class PaperClassifier:
    learned: PaperFeatures
    trees: Boosted
    method: Literal["paper"] = "paper"

    @classmethod
    def fit(cls, data: Dataset, earlier: "PaperClassifier | None") -> "PaperClassifier":
        learned, features = PaperFeatures.fit(data, earlier.learned.scaler if earlier else None)
        # The paper also multiplies each class's features by a constant, which no tree can notice.
        extended = _extend(data.x, features)
        categorical = np.pad(data.categorical, (0, features[0].size))
        # With LightGBM's 20 rows to a leaf, a table of under 40 could not be split at all.
        boosting = data.boosting() | {"min_data_in_leaf": min(20, max(1, len(data.y) // 4))}
        return cls(learned, Boosted.fit(extended, data.y, categorical, **boosting))

    def probabilities(self, inputs: Inputs) -> np.ndarray:
        return in_chunks(
            lambda x: self.trees.probabilities(_extend(x, self.learned.features(x))), inputs.x
        )

    def distances(self, x: np.ndarray) -> np.ndarray:
        return in_chunks(self.learned.distances, x)

    def importance(self, width: int) -> np.ndarray:
        """Return the gain of the trees' splits on each encoded column itself."""
        return self.trees.importance[:width]


def _extend(x: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.hstack([x, features.reshape(len(x), features[0].size)])


def hold_out(data: Dataset) -> HeldOut | None:
    """Cross-validate the whole method, inner folding included, beside the baseline."""

    def score(rest: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, ...]:
        present, y = np.unique(data.y[rest], return_inverse=True)
        part = replace(data.subset(rest), y=y, classes=len(present), jobs=1)
        plain = Boosted.fit(part.x, y, data.categorical, **part.boosting())
        found = (
            PaperClassifier.fit(part, None).probabilities(data.inputs[held]),
            plain.probabilities(data.x[held]),
        )
        padded = (pad_classes(p, present, data.classes) for p in found)
        return data.y[held], *padded, data.repeats[held]

    scored = data.run([partial(score, *rows) for rows in data.held_out_folds().values()])
    return HeldOut(*map(np.concatenate, zip(*scored, strict=True))) if scored else None
