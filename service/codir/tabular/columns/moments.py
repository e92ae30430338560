"""Dates and times that leave something open: the day, the century, the zone, or the date itself.

What the training rows showed is kept as a `Style`, so that new rows mean the same.
"""

import datetime
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codir.tabular.columns.dates import MONTH, SERIAL, Dates, look_like_dates, read_dates
from codir.tabular.columns.numerals import narrowed
from codir.tabular.formats.table import mask

COMPACT = r"^(19\d\d|20\d\d)(0[1-9]|1[0-2])([0-3]\d)$"
_REWRITES = (
    (r"^(\d{4})[-/M](\d\d?)$", r"\1-\2-01"),
    (r"^(\d\d?)[-/.](\d{4})$", r"\2-\1-01"),
    (rf"(?i)^({MONTH})(?:[-, ]+(\d{{4}})|(?:-| ?')(\d\d))$", r"1 \1 \3\4"),
    (r"^(\d{4})[年년] ?(\d\d?)[月월]$", r"\1-\2-01"),
    (r"^(\d{4})[年년.] ?(\d\d?)[月월.] ?(\d\d?)[日일.]", r"\1-\2-\3"),
    (r"^(Q[1-4])[-/ ]?(\d{4})$", r"\2\1"),
    *((rf"^(\d{{4}})[-/ ]?Q{q}$", rf"\1-{3 * q - 2}-01") for q in (1, 2, 3, 4)),
    (COMPACT, r"\1-\2-\3"),
)
_SHORT_YEAR = (
    r"(?i)^(?P<start>\d\d?[-/.]\d\d?[-/.]|(?:\d\d?\.?[- ][a-z]+\.?|[a-z]+\.? \d\d?),?[- ])"
    r"(?P<year>\d\d)(?P<rest>$|[T ,].*)"
)
_ZONE = r"(?i):\d\d(?:\.\d+)?(?: ?[ap]m)? ?(?:Z|UTC|(?P<h>[+-]\d\d):?(?P<m>\d\d)?)$"
_CLOCK = (
    r"(?i)^(?:(?:1899-12-3[01]|19[07]0-01-01)[T ])?(?P<minus>-?)(?P<h>\d{1,4})"
    r"(?:[:h](?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?)?\pZ?(?P<half>[ap]\.?m\.?)?(?: Uhr|Z)?$"
)


@dataclass(frozen=True)
class Style:
    clock: bool = False  # times without a date, or durations
    last_year: int | None = None  # the latest that two digits can mean
    zone: float | None = None  # the commonest, in hours east; None where no time named one


@dataclass(frozen=True)
class Doubt:
    rows: np.ndarray
    problem: str
    outcome: str


@dataclass(frozen=True)
class Moments:
    values: np.ndarray  # days since 1970, or since midnight; NaN where missing or unreadable
    style: Style
    day_first: bool | None
    doubts: list[Doubt]


def look_like_moments(cells: pa.Array) -> bool:
    """Seasons such as 2011-12 look like months now and then, so those must nearly all be."""
    if look_like_dates(cells).mean() >= 0.5 or _look_like_clocks(cells):
        return True
    spelled = _spelled_out(cells)
    return look_like_dates(spelled).mean() >= 0.9 and read_dates(spelled).unreadable.mean() < 0.1


def read_moments(cells: pa.Array, day_first: bool | None, style: Style | None) -> Moments:
    """Without a `style`, these are the training rows, and show it."""
    if style.clock if style else _look_like_clocks(pc.drop_null(cells)):
        return _read_clocks(cells)
    cells = _spelled_out(cells)
    cells, last_year, far = _with_centuries(cells, style.last_year if style else None)
    dates = read_dates(cells, day_first)
    values, zone, unzoned = _in_one_zone(cells, dates.values, style)
    serial = mask(pc.match_substring_regex(cells, SERIAL))
    doubts = [
        *doubts_of(dates),
        Doubt(serial, "is a plain number", "It was read as a spreadsheet's count of days"),
        Doubt(far, "has a year of two digits", f"It was read as {last_year - 99} to {last_year}"),
        unzoned,
    ]
    return Moments(values, Style(False, last_year, zone), dates.day_first, doubts)


def doubts_of(dates: Dates) -> list[Doubt]:
    advice = "The month was taken to come first: if that is wrong, write 2024-12-31"
    return [
        Doubt(dates.unreadable, "is not a date", "It counts as missing"),
        Doubt(dates.guessed, "could have the day or the month first", advice),
    ]


def _spelled_out(cells: pa.Array) -> pa.Array:
    """A month or a quarter stands for its first day."""
    if look_like_dates(pc.drop_null(cells)).all():
        return cells
    cells = narrowed(cells)
    for pattern, replacement in _REWRITES:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _with_centuries(cells: pa.Array, last_year: int | None) -> tuple[pa.Array, int, np.ndarray]:
    """Also the last year that two digits can mean, and the rows where that is a real guess."""
    start, year, rest = pc.extract_regex(cells, _SHORT_YEAR).flatten()
    short, now = _numbers(year), datetime.date.today().year
    is_short = ~np.isnan(short) & look_like_dates(cells)
    if last_year is None:
        years = pc.extract_regex(cells, r"(?:^|[-/. ])(?P<y>[12]\d{3})(?:\D|$)").flatten()[0]
        last_year = _last_year(_numbers(pc.drop_null(years)), short[is_short], now)
    full = last_year - (last_year - np.nan_to_num(short).astype(int)) % 100
    spelled = pc.binary_join_element_wise(start, pa.array(full).cast(pa.string()), rest, "")
    far = is_short & ((full < now - 25) | (full > now + 5))
    return pc.if_else(is_short, spelled, cells), last_year, far


def _last_year(full: np.ndarray, short: np.ndarray, now: int) -> int:
    """The century is cut in the widest gap between the years, which keeps them in order."""
    if len(full):
        return int(np.median(full) + 50 if np.ptp(full) < 50 else full.max() + 10)
    if not len(short):
        return now + 20
    years = np.unique(short)
    gaps = np.diff(years, append=years[0] + 100)
    latest = now + 20 - (now + 20 - years[gaps.argmax()]) % 100
    return int(latest + gaps.max() // 2)


def _in_one_zone(
    cells: pa.Array, values: np.ndarray, style: Style | None
) -> tuple[np.ndarray, float | None, Doubt]:
    found = pc.extract_regex(cells, _ZONE)
    zoned, (hours, minutes) = mask(found.is_valid()), found.flatten()
    west = mask(pc.starts_with(hours, "-"))
    offsets = np.nan_to_num(_numbers(hours)) + np.nan_to_num(_numbers(minutes)) / 60 * (
        1 - 2 * west
    )
    zone = style.zone if style else None
    if style is None and zoned.any():
        distinct, counts = np.unique(offsets[zoned], return_counts=True)
        zone = float(distinct[counts.argmax()])
    if zone is None:
        outcome = "The training rows named none, so the time was taken as it stands"
        return values + offsets / 24, None, Doubt(zoned, "names a time zone", outcome)
    bare = ~zoned & ~np.isnan(values)
    outcome = f"It was taken to be UTC{zone:+g}, as in most training rows"
    return values - bare * zone / 24, zone, Doubt(bare, "names no time zone", outcome)


def _clock_days(cells: pa.Array) -> np.ndarray:
    minus, hours, minutes, seconds, half = pc.extract_regex(cells, _CLOCK).flatten()
    h, m, s = map(_numbers, (hours, minutes, seconds))
    am, pm = (mask(pc.starts_with(half, letter, ignore_case=True)) for letter in "ap")
    h = np.where(am | pm, h % 12 + 12 * pm, np.where(np.isnan(m), np.nan, h))
    days = (h * 3600 + np.nan_to_num(m) * 60 + np.nan_to_num(s)) / 86_400
    return np.where(mask(pc.equal(minus, "-")), -days, days)


def _look_like_clocks(cells: pa.Array) -> bool:
    dated = look_like_dates(cells)  # a real 1 January 1970 is no clock time
    return len(cells) > 0 and (~np.isnan(_clock_days(cells)) & ~dated).mean() >= 0.5


def _read_clocks(cells: pa.Array) -> Moments:
    values = _clock_days(cells)
    # A spreadsheet shows a time without its format as a part of a day.
    part = mask(pc.match_substring_regex(cells, r"^0([.,]\d+)?$"))
    values[part] = _numbers(pc.replace_substring(cells.filter(part), ",", "."))
    doubts = [
        Doubt(np.isnan(values) & mask(cells.is_valid()), "is not a time", "It counts as missing"),
        Doubt(part, "is a plain number", "It was read as a part of a day"),
    ]
    return Moments(values, Style(clock=True), None, doubts)


def _numbers(digits: pa.Array) -> np.ndarray:
    """NaN where a group of a pattern did not match."""
    filled = pc.if_else(pc.equal(digits, ""), pa.scalar(None, pa.string()), digits)
    return filled.cast(pa.float64()).to_numpy(zero_copy_only=False)
