"""Dates as people write them: 2024-03-01, 1.3.2024, 3/1/24 5:00 PM, 1 March 2024."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from codir.tabular.columns.frames import days
from codir.tabular.columns.numerals import is_short
from codir.tabular.formats.table import mask

_TIME = r"([T ,]+\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)?)?"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"\d\d?[-/]\d\d?[-/](\d{4}|\d\d)|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
_IN_WORDS = rf"(\d\d?\.?[- ]{MONTH}|{MONTH} \d\d?),?[- ](\d{{4}}|\d\d)"
_DATE = rf"(?i)^({_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS}){_TIME}$"
_LEADING_PAIR = r"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.](?P<rest>.*)$"
# A spreadsheet shows a date without its format as a count of days: these are 1927 to 2173.
SERIAL = r"^[1-9]\d{4}(\.\d+)?$"
SERIAL_OF_1970 = 25_569


@dataclass(frozen=True)
class Dates:
    values: np.ndarray  # days since 1970; NaN where missing or unreadable
    unreadable: np.ndarray
    guessed: np.ndarray  # such as 01/02/2024, where nothing shows which is the day
    day_first: bool | None  # where the column shows it


def look_like_dates(cells: pa.Array) -> np.ndarray:
    return mask(pc.match_substring_regex(cells, _DATE)) & is_short(cells)


def read_dates(cells: pa.Array, day_first: bool | None = None) -> Dates:
    """`day_first` is what an earlier table showed. This column's own dates come before it."""
    shaped = look_like_dates(cells)
    pairs = pc.extract_regex(cells, _LEADING_PAIR)
    paired = shaped & mask(pairs.is_valid())
    guessed = np.zeros(len(cells), bool)
    text = cells.to_numpy(zero_copy_only=False)
    if paired.any():
        first, mark, second, rest = pairs.filter(paired).flatten()
        a, b = (part.cast(pa.int64()).to_numpy() for part in (first, second))
        if lead := int((a > 12).sum()) - int((b > 12).sum()):
            day_first = lead > 0
        elif mark[0].as_py() == ".":  # no country puts the month first with dots
            day_first = True
        guessed[paired] = (a != b) & (day_first is None)
        month, day = (second, first) if day_first else (first, second)
        text[paired] = pc.binary_join_element_wise(month, day, rest, "/").to_pylist()

    values = np.full(len(cells), np.nan)
    places, distinct = pd.factorize(text[shaped])
    values[shaped] = days(pd.to_datetime(distinct, format="mixed", errors="coerce", utc=True))[
        places
    ]
    serial = mask(pc.match_substring_regex(cells, SERIAL))
    values[serial] = text[serial].astype(float) - SERIAL_OF_1970
    return Dates(values, np.isnan(values) & mask(cells.is_valid()), guessed, day_first)
