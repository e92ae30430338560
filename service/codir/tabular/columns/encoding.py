"""Typed columns to one matrix: numbers as they are, categories as codes, NaN where missing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from codir.tabular.columns.terms import SIGNS, terms_of
from codir.tabular.results import ColumnType

# Numbers, and dates as days since 1970, are floats. Categories and text are Arrow strings.
Values: TypeAlias = np.ndarray | pa.Array

MAX_WORDS = 100
MAX_DATES = 8  # whose distances are given, each to each
LARGEST = 1e30  # squares and sums of anything smaller stay finite


@dataclass(frozen=True)
class Column:
    """The encoder of one column: what it learned from the training rows."""

    name: str
    type: ColumnType
    levels: tuple[str, ...] = ()  # a category's values, or a text's commonest words
    terms: bool = False  # all the words of a text count too, beside the matrix
    since: tuple[int, ...] = ()  # the places of the dates that this date's distance is given from

    def learn(self, values: Values) -> "Column":
        """Return this column with the levels of `values`. Known levels keep their codes."""
        if self.type == "category":
            found = pc.unique(pc.drop_null(values)).to_pylist()
            return replace(self, levels=tuple(dict.fromkeys([*self.levels, *found])))
        if self.type == "text" and not self.levels:
            counts = Counter(_words(values)[1].to_pylist())
            del counts[""]
            return replace(self, levels=tuple(word for word, _ in counts.most_common(MAX_WORDS)))
        return self

    @property
    def width(self) -> int:
        return {"date": 4 + len(self.since), "text": len(self.levels) + 1}.get(self.type, 1)

    def encode(self, values: Values) -> np.ndarray:
        """Return (n, width) floats, less the gaps to other dates. An unseen category is missing."""
        if self.type == "category":
            return self._codes(values)[:, None]
        if self.type == "text":
            rows, words = _words(values)
            codes = self._codes(words)
            known = ~np.isnan(codes)
            present = np.zeros((len(values), self.width))
            present[rows[known], 1 + codes[known].astype(int)] = 1
            present[:, 0] = pc.utf8_length(values).to_numpy(zero_copy_only=False)
            return present
        if self.type == "date":
            day = np.floor(values)
            month = np.nan_to_num(day).astype("datetime64[D]").astype("datetime64[M]").astype(int)
            month_of_year = np.where(np.isnan(day), np.nan, month % 12)
            return np.column_stack([values, month_of_year, (day + 3) % 7, (values - day) * 24])
        return np.clip(values, -LARGEST, LARGEST)[:, None]

    def _codes(self, values: pa.Array) -> np.ndarray:
        codes = pc.index_in(values, value_set=pa.array(self.levels, pa.string()))
        return codes.to_numpy(zero_copy_only=False).astype(float)


@dataclass(frozen=True)
class Inputs:
    """Rows as the learners take them."""

    x: np.ndarray
    terms: sparse.csr_array | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | np.ndarray) -> "Inputs":
        return Inputs(self.x[rows], None if self.terms is None else self.terms[rows])


def with_derived_features(columns: Sequence[Column]) -> list[Column]:
    """Return the columns with what trees cannot find alone: gaps between dates, and rare words."""
    dates = [place for place, column in enumerate(columns) if column.type == "date"][:MAX_DATES]
    return [
        replace(
            column,
            terms=column.type == "text",
            since=tuple(dates[: dates.index(place)]) if place in dates else (),
        )
        for place, column in enumerate(columns)
    ]


def encode(columns: Sequence[Column], values: Sequence[Values]) -> Inputs:
    """Return the matrix of all columns' values, and the hashed terms of the text columns."""
    blocks = []
    for column, own in zip(columns, values, strict=True):
        blocks += [column.encode(own), *((own - values[other])[:, None] for other in column.since)]
    texts = [own for column, own in zip(columns, values, strict=True) if column.terms]
    return Inputs(np.hstack(blocks), terms_of(texts) if texts else None)


def categorical(columns: Sequence[Column]) -> np.ndarray:
    """Return which columns of the encoded matrix hold category codes."""
    return np.repeat([c.type == "category" for c in columns], [c.width for c in columns])


def quantities(columns: Sequence[Column]) -> np.ndarray:
    """Return which columns of the encoded matrix hold numbers, moments or gaps between moments."""
    found: list[bool] = []
    for column in columns:
        plain = column.width - len(column.since) - 1
        found += [column.type in ("number", "date"), *[False] * plain, *[True] * len(column.since)]
    return np.array(found)


def category_or_text(values: pa.Array) -> ColumnType:
    """Return the type of a column of strings. Text varies by row, and is several words long."""
    filled = pc.drop_null(values)[:2000]
    varied = len(pc.unique(filled)) > max(20, min(len(filled) / 2, 300))
    signs = pc.sum(pc.count_substring_regex(filled, f"[{SIGNS}]")).as_py() or 0
    return (
        "text" if varied and len(_words(filled)[1]) + signs / 3 >= 3 * len(filled) else "category"
    )


def _words(values: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Return the row of every word, and the words."""
    spaced = pc.replace_substring_regex(pc.utf8_lower(values), r"[^\pL\pN]+", " ")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spaced))
    return pc.list_parent_indices(words).to_numpy(), pc.list_flatten(words)
