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
    """The paper's read-out: a class is present where its row of D is near its template."""

    templates: np.ndarray  # T, (n_c, n_e)
    thresholds: np.ndarray  # t, (n_c,)
    cut: ClassVar[float] = 0.5  # The score at which cos = t.

    def cosines(self, factors: Factors) -> np.ndarray:
        """Return cos(D_i, T_i), (n_c,), for the image of `factors`."""
        return row_cosines(self._class_rows(factors), self.templates)

    def scores(self, factors: Factors) -> np.ndarray:
        """Return section 3.0.3's scores of `factors`, (n_c,), from 0 to 1: over 0.5 if cos > t."""
        return 1 / (1 + np.exp(-_SHARPNESS * (self.cosines(factors) - self.thresholds)))

    def edit(self, factors: Factors, add: Iterable[int], remove: Iterable[int]) -> Factors:
        """Return `factors` with templates in the rows to `add`, and the mean absent in `remove`.

        The paper pastes a row from the templates' own SVD, whose basis is not this image's.
        Here the template is projected into the image's basis instead.
        """
        absent = factors.u[: len(self.templates)][self.cosines(factors) <= self.thresholds]
        blank = absent.sum(axis=0) / max(len(absent), 1)
        added = {i: factors.project(self.templates[i]) for i in add}
        return factors.with_rows(dict.fromkeys(remove, blank) | added)

    def relevant_rows(self, query: Factors) -> np.ndarray:
        """Return the classes that count for `query`: those near their template, or else all."""
        relevant = self.cosines(query) > _RELEVANT * self.thresholds
        return np.flatnonzero(relevant if relevant.any() else ~relevant)

    def similarities(self, query: Factors, candidates: Sequence[Factors]) -> np.ndarray:
        """Return mean_cos of each of the `candidates` over the relevant rows of `query`."""
        rows = self.relevant_rows(query)
        wanted = query.matrix()[rows]
        return np.array([row_cosines(wanted, (c.u[rows] * c.s) @ c.v).mean() for c in candidates])

    def _class_rows(self, factors: Factors) -> np.ndarray:
        """Return D, (n_c, n_e), without any reference row."""
        return factors.matrix()[..., : len(self.templates), :]
