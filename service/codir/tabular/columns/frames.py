"""Data frames and arrays, as scikit-learn passes them, to typed columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from codir.errors import InvalidInput
from codir.table_io.datetimes import days_since_1970
from codir.tabular.columns.encoding import Column, Values, category_or_text
from codir.tabular.results import ColumnType


def columns_of(frame: pd.DataFrame) -> list[Column]:
    """Return a frame's columns, typed by their dtypes: nothing is parsed here."""
    return [Column(str(name), _type_of(series.infer_objects())) for name, series in frame.items()]


def values_of(frame: pd.DataFrame, columns: Sequence[Column]) -> list[Values]:
    """Return a frame's values, converted to the types of `columns`."""
    return [_values(s, column) for (_, s), column in zip(frame.items(), columns, strict=True)]


def _type_of(series: pd.Series) -> ColumnType:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category"
    held = types.infer_dtype(series)
    if held in ("datetime64", "datetime", "date"):
        return "date"
    if held in ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"):
        return "number"
    return category_or_text(_strings(series))


def _values(series: pd.Series, column: Column) -> Values:
    if column.type in ("category", "text"):
        return _strings(series)
    try:
        if column.type == "date":
            return days_since_1970(pd.to_datetime(series, utc=True))
        numbers = series.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InvalidInput(
            f"Column {column.name!r} was fitted as {column.type}s: {error}"
        ) from None
    if np.isinf(numbers).any():
        raise InvalidInput(f"Column {column.name!r} holds infinity. Use NaN for a missing value.")
    return numbers


def _strings(series: pd.Series) -> pa.Array:
    if isinstance(series.dtype, pd.CategoricalDtype) or types.is_float_dtype(series):
        # One gap makes pandas hold the code 1 as 1.0, and it must stay the same category.
        codes, found = pd.factorize(series)
        names = [str(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in found]
        return pa.array(names, pa.string()).take(pa.array(codes, mask=codes < 0))
    return pa.array(series.astype("str").to_numpy(object, na_value=None), pa.string())
