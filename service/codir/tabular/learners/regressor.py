"""A fitted regressor, with the rows that it learned from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from codir.tabular.columns.encoding import Inputs
from codir.tabular.dataset.dataset import HeldOut
from codir.tabular.dataset.rows import Rows
from codir.tabular.ifl.novelty import Novelty
from codir.tabular.learners.regression import Regression
from codir.tabular.settings import Hyperparameters


@dataclass(frozen=True)
class Regressor:
    rows: Rows
    settings: Hyperparameters
    engine: Regression
    task: Literal["regression"] = "regression"

    @classmethod
    def fit(
        cls, rows: Rows, settings: Hyperparameters, jobs: int | None = -1
    ) -> tuple["Regressor", HeldOut | None]:
        engine, held_out = Regression.fit(rows.dataset(settings, jobs))
        return cls(rows, settings, engine), held_out

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty.fit(self.rows, self.importance())

    def outputs(self, inputs: Inputs) -> np.ndarray:
        """Return the value, and the interval's low and high end, (n, 3)."""
        if self.engine.ensemble.trend is None:  # an older release's model keeps its intervals
            return self.engine.estimates(inputs, stretch=1)
        return self.engine.estimates(inputs, np.maximum(self.novelty.remoteness(inputs.x), 1))

    def importance(self) -> np.ndarray:
        """Return each column's importance. They sum to 1."""
        return self.rows.shares(self.engine.importance(self.rows.x.shape[1]), text=0)
