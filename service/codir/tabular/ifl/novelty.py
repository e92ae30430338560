"""Whether a row is unlike the training rows: outside a column's range, or far from every row."""

from dataclasses import dataclass

import numpy as np

from codir.tabular.columns.encoding import categorical
from codir.tabular.dataset.arrays import in_chunks, squared_distances
from codir.tabular.dataset.folding import sample, sample_by_class
from codir.tabular.dataset.rows import Rows
from codir.tabular.dataset.scaling import Scaler
from codir.tabular.ifl.distances import MetricSpace

REFERENCE_ROWS = 2000
RANGE_MARGIN = 0.25  # of a column's range
TAIL_MARGIN = 3.0  # of the stretch that its outermost twentieth covers
DISTANCE_MARGIN = 1.5  # times the distance within which 99% of training rows have a neighbour
LEAST_DISTANCE = 0.5  # two random rows lie about 1 apart


@dataclass(frozen=True)
class Novelty:
    """The limits of the training rows. It follows from them, so it is not stored with a model."""

    owners: np.ndarray  # (h,) the table's column that each encoded column came from
    ranges: np.ndarray  # (2, h) the least and the greatest training value; infinite if no quantity
    limits: np.ndarray  # (2, h) a value beyond these is far outside
    space: MetricSpace
    reference: np.ndarray  # training rows, as points of the space
    radius: float  # a row with none of them this near is far from all

    @classmethod
    def fit(cls, rows: Rows, importance: np.ndarray) -> "Novelty":
        """Measure the training rows. Distances weigh each column by its `importance`."""
        widths = np.array([column.width for column in rows.columns])
        owners = np.repeat(np.arange(len(widths)), widths)
        ranges, limits = np.tile([[-np.inf], [np.inf]], (2, 1, len(owners)))
        for place, (column, values) in zip(
            widths.cumsum() - widths, rows.first_encoded(), strict=True
        ):
            if column.type in ("number", "date") and len(known := values[~np.isnan(values)]):
                ranges[:, place], limits[:, place] = (known.min(), known.max()), _limits(known)

        if rows.y.dtype.kind == "f":
            x = sample(rows.x, REFERENCE_ROWS, seed=0)
        else:
            x = rows.x[sample_by_class(rows.y, REFERENCE_ROWS, seed=0)]
        scaler = Scaler.fit(x, categorical(rows.columns))
        weights = (importance / widths)[owners[scaler.sources]]
        space = MetricSpace.fit(x, np.zeros(len(x)), scaler, weights, k=1)
        reference = np.unique(space.points(x), axis=0)
        squares = squared_distances(reference, reference)
        np.fill_diagonal(squares, squares.max())
        usual = np.sqrt(np.quantile(squares.min(axis=1), 0.99, method="higher"))
        radius = max(DISTANCE_MARGIN * usual, LEAST_DISTANCE)
        return cls(owners, ranges, limits, space, reference, radius)

    def outside(self, x: np.ndarray) -> np.ndarray:
        """Return where a value lies far outside its column's range, (n, columns)."""
        return self._by_column((x < self.limits[0]) | (x > self.limits[1]), self.owners) > 0

    def remoteness(self, x: np.ndarray) -> np.ndarray:
        """Return each row's distance from the nearest training row, in units of `radius`."""
        return np.sqrt(in_chunks(self._gaps, x).sum(axis=1)) / self.radius

    def apart(self, x: np.ndarray) -> np.ndarray:
        """Return the columns that set a row apart if it is far from every row, (n, columns)."""

        def leading(rows: np.ndarray) -> np.ndarray:
            gaps = self._gaps(rows)
            remote = gaps.sum(axis=1, keepdims=True) > self.radius**2
            return remote & (gaps >= gaps.max(axis=1, keepdims=True) / 2)

        return in_chunks(leading, x)

    def _gaps(self, x: np.ndarray) -> np.ndarray:
        """Return each column's part of the squared distance to the nearest row, (n, columns).

        Values are held within their ranges, which `outside` judges, and missing ones do not count.
        """
        points = self.space.points(np.clip(x, *self.ranges))
        nearest = self.reference[squared_distances(points, self.reference).argmin(axis=1)]
        sources = self.space.scaler.sources[self.space.coordinates]
        squares = np.where(np.isnan(x[:, sources]), 0, np.square(points - nearest))
        return self._by_column(squares, self.owners[sources])

    def _by_column(self, values: np.ndarray, owners: np.ndarray) -> np.ndarray:
        sums = np.zeros((self.owners[-1] + 1, len(values)), np.float32)
        for owner, own in zip(owners, values.T, strict=True):
            sums[owner] += own
        return sums.T


def _limits(values: np.ndarray) -> tuple[float, float]:
    """Return the values beyond which a new one is far outside. A long tail moves its limit out."""
    low, fifth, ninety_fifth, high = np.percentile(values, [0, 5, 95, 100])
    least = RANGE_MARGIN * (high - low)
    below = low - max(least, TAIL_MARGIN * (fifth - low))
    if low > 0:  # an amount in thousands is near the range, but on another scale
        below = max(below, low / 5 * (low / fifth))
    return below, high + max(least, TAIL_MARGIN * (high - ninety_fifth))
