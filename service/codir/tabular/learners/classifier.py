"""A fitted classifier of either method, with the rows that it learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Discriminator

from codir.tabular.columns.encoding import Values, encode
from codir.tabular.dataset.dataset import HeldOut
from codir.tabular.dataset.rows import Rows
from codir.tabular.learners.blend import Blend
from codir.tabular.learners.paper import Paper
from codir.tabular.settings import Settings

Engine = Annotated[Blend | Paper, Discriminator("method")]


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
        data = rows.dataset(settings, jobs)
        if settings.method == "paper":
            assert not isinstance(earlier, Blend)
            return cls(rows, settings, Paper.fit(data, earlier)), None
        assert not isinstance(earlier, Paper)
        blend, held_out = Blend.fit(data, earlier)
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
