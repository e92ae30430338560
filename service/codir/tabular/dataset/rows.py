"""The rows that a model learned from, which it keeps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from codir.tabular.columns.encoding import Column, Values, categorical, encode
from codir.tabular.dataset.arrays import Array
from codir.tabular.dataset.dataset import Dataset
from codir.tabular.settings import Settings


@dataclass(frozen=True)
class Rows:
    """Labelled rows, encoded."""

    columns: tuple[Column, ...]
    x: Array
    y: Array  # places among the sorted labels

    @classmethod
    def of(cls, columns: Sequence[Column], values: Sequence[Values], y: np.ndarray) -> "Rows":
        learned = tuple(column.learn(v) for column, v in zip(columns, values, strict=True))
        return cls(learned, encode(learned, values), y)

    def followed_by(self, values: Sequence[Values], y: np.ndarray) -> "Rows":
        """`y` covers the old rows too: a new class changes the others' places."""
        more = Rows.of(self.columns, values, y)
        return Rows(more.columns, np.vstack([self.x, more.x]), y)

    def leading(self) -> Iterator[tuple[Column, np.ndarray]]:
        """Each column with the first of its encoded columns, which tells its values apart."""
        starts = np.cumsum([0, *(column.width for column in self.columns[:-1])])
        return zip(self.columns, (self.x[:, start] for start in starts), strict=True)

    def dataset(self, settings: Settings, jobs: int | None = -1) -> Dataset:
        classes = int(self.y.max()) + 1
        return Dataset(self.x, self.y, classes, categorical(self.columns), settings, jobs)
