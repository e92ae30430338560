"""A fitted classifier of either method, with the rows that it learned from."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Discriminator

from codir.tabular.columns.encoding import Inputs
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
    task: Literal["classification"] = "classification"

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

    def outputs(self, inputs: Inputs) -> np.ndarray:
        """Probabilities, (n, classes)."""
        return self.engine.probabilities(inputs)

    def distances(self, inputs: Inputs) -> np.ndarray:
        return self.engine.distances(inputs.x)

    def importance(self) -> np.ndarray:
        """By column. Sums to 1."""
        text = self.engine.text_share() if isinstance(self.engine, Blend) else 0
        return self.rows.shares(self.engine.importance(self.rows.x.shape[1]), text)
