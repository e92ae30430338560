"""How good tags are. `truth`, `present` and `scores` are all (photos, labels)."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score


def photo_f1(present: np.ndarray, truth: np.ndarray, both_empty: float = 1) -> np.ndarray:
    """Return F1 along the last axis; per photo it is the paper's measure."""
    sizes = present.sum(axis=-1) + truth.sum(axis=-1)
    return np.where(sizes, 2 * (present & truth).sum(axis=-1) / np.maximum(sizes, 1), both_empty)


@dataclass(frozen=True)
class LabelScore:
    label: str
    photos: int
    precision: float
    recall: float
    f1: float
    average_precision: float


@dataclass(frozen=True, eq=False)
class Tagging:
    names: list[str]
    is_group: np.ndarray  # (labels,)
    truth: np.ndarray
    scores: np.ndarray
    present: np.ndarray

    def by_label(self) -> list[LabelScore]:
        """Return the scores of the labels that some photo really has, weakest first."""
        found = [self._score(i) for i in np.flatnonzero(self.truth.any(axis=0)).tolist()]
        return sorted(found, key=lambda score: score.average_precision)

    def figures(self) -> dict[str, float]:
        plain = np.flatnonzero(self.truth.any(axis=0) & ~self.is_group).tolist()
        return {
            "tag_f1": float(photo_f1(self.present, self.truth).mean()),
            "tag_map": float(np.mean([self._score(i).average_precision for i in plain])),
            "tag_exact": float((self.present == self.truth).all(axis=1).mean()),
        }

    def _score(self, i: int) -> LabelScore:
        truth, present = self.truth[:, i], self.present[:, i]
        right = (truth & present).sum()
        return LabelScore(
            self.names[i],
            photos=int(truth.sum()),
            precision=float(right / max(present.sum(), 1)),
            recall=float(right / truth.sum()),
            f1=float(photo_f1(present, truth)),
            average_precision=float(average_precision_score(truth, self.scores[:, i])),
        )
