"""A fitted classifier of either method, with the rows that it learned from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Discriminator

from codir.tabular.arrays import Array
from codir.tabular.blend import Blend
from codir.tabular.columns import Column, Values, categorical, encode
from codir.tabular.paper import Paper
from codir.tabular.settings import Settings
from codir.tabular.training import HeldOut, Task

Engine = Annotated[Blend | Paper, Discriminator("method")]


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

    def task(self, settings: Settings, jobs: int | None = -1) -> Task:
        classes = int(self.y.max()) + 1
        return Task(self.x, self.y, classes, categorical(self.columns), settings, jobs)


@dataclass(frozen=True)
class Classifier:
    rows: Rows
    settings: Settings
    engine: Engine

    @classmethod
    def fit(
        cls, rows: Rows, settings: Settings, earlier: Engine | None = None, jobs: int | None = -1
    ) -> tuple["Classifier", HeldOut | None]:
        """Also held-out predictions, where the method makes them anyway.

        With `earlier`, fitted on the first of these rows, distances are measured as they were.
        """
        task = rows.task(settings, jobs)
        if settings.method == "paper":
            assert not isinstance(earlier, Blend)
            return cls(rows, settings, Paper.fit(task, earlier)), None
        assert not isinstance(earlier, Paper)
        blend, held_out = Blend.fit(task, earlier)
        return cls(rows, settings, blend), held_out

    def probabilities(self, values: Sequence[Values]) -> np.ndarray:
        return self.engine.probabilities(encode(self.rows.columns, values))

    def distances(self, values: Sequence[Values]) -> np.ndarray:
        return self.engine.distances(encode(self.rows.columns, values))

    def importance(self) -> np.ndarray:
        """By column. Sums to 1."""
        columns = self.rows.columns
        source = np.repeat(np.arange(len(columns)), [column.width for column in columns])
        shares = np.bincount(source, self.engine.importance(len(source)))
        return shares / shares.sum() if shares.sum() else np.full(len(columns), 1 / len(columns))
