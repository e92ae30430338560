"""`method=paper`: tags by template cosine, section 3.0.5's edit, and section 4.2's ranking."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from codir.method.factors import Factors
from codir.method.templates import row_cosines

_RELEVANT = 0.75  # Section 4.2: rows below this share of their threshold do not count.
_SHARPNESS = 10.0  # Spreads cos - t over (0, 1). It never changes which labels are present.


@dataclass(frozen=True, eq=False)
class Paper:
    templates: np.ndarray  # T, (n_c, n_e)
    thresholds: np.ndarray  # t, (n_c,)
    cut: ClassVar[float] = 0.5  # The score at which cos = t.

    def cosines(self, factors: Factors) -> np.ndarray:
        """cos(D_i, T_i), (n_c,)."""
        return row_cosines(self._class_rows(factors), self.templates)

    def scores(self, factors: Factors) -> np.ndarray:
        """Section 3.0.3 on a scale of 0 to 1, (n_c,): above one half exactly where cos > t."""
        return 1 / (1 + np.exp(-_SHARPNESS * (self.cosines(factors) - self.thresholds)))

    def edit(self, factors: Factors, add: Iterable[int], remove: Iterable[int]) -> Factors:
        """Removed rows of U become the mean absent row; added rows become their template.

        The paper pastes a row from the templates' own SVD, whose basis is not this image's.
        Here the template is projected into the image's basis instead.
        """
        absent = factors.u[: len(self.templates)][self.cosines(factors) <= self.thresholds]
        blank = absent.sum(axis=0) / max(len(absent), 1)
        added = {i: factors.project(self.templates[i]) for i in add}
        return factors.with_rows(dict.fromkeys(remove, blank) | added)

    def relevant_rows(self, query: Factors) -> np.ndarray:
        """The classes that count in a ranking: those near their template, or else all."""
        relevant = self.cosines(query) > _RELEVANT * self.thresholds
        return np.flatnonzero(relevant if relevant.any() else ~relevant)

    def similarities(self, query: Factors, candidates: Sequence[Factors]) -> np.ndarray:
        """mean_cos of each candidate over the query's relevant rows."""
        rows = self.relevant_rows(query)
        wanted = query.matrix()[rows]
        return np.array([row_cosines(wanted, (c.u[rows] * c.s) @ c.v).mean() for c in candidates])

    def _class_rows(self, factors: Factors) -> np.ndarray:
        return factors.matrix()[: len(self.templates)]
