"""Typed columns to one matrix: numbers as they are, categories as codes, NaN where missing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codir.tabular.results import ColumnType

# Numbers, and dates as days since 1970, are floats. Categories and text are Arrow strings.
Values: TypeAlias = np.ndarray | pa.Array

MAX_WORDS = 100
LARGEST = 1e30  # squares and sums of anything smaller stay finite


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    levels: tuple[str, ...] = ()  # a category's values, or a text's commonest words

    def learn(self, values: Values) -> "Column":
        """This column with the levels of `values`. Known levels keep their codes."""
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
        return {"date": 4, "text": len(self.levels) + 1}.get(self.type, 1)

    def encode(self, values: Values) -> np.ndarray:
        """(n, width). A category never seen is missing."""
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


def encode(columns: Sequence[Column], values: Sequence[Values]) -> np.ndarray:
    return np.hstack([column.encode(v) for column, v in zip(columns, values, strict=True)])


def categorical(columns: Sequence[Column]) -> np.ndarray:
    """Which columns of the encoded matrix hold codes."""
    return np.repeat([c.type == "category" for c in columns], [c.width for c in columns])


def category_or_text(values: pa.Array) -> ColumnType:
    """Free text is mostly different from row to row, and several words long."""
    filled = pc.drop_null(values)[:2000]
    varied = len(pc.unique(filled)) > max(20, len(filled) / 2)
    return "text" if varied and len(_words(filled)[1]) >= 3 * len(filled) else "category"


def _words(values: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Every word, and the row that it came from."""
    spaced = pc.replace_substring_regex(pc.utf8_lower(values), r"[^\pL\pN]+", " ")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spaced))
    return pc.list_parent_indices(words).to_numpy(), pc.list_flatten(words)
