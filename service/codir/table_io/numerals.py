"""Numbers as people write them: 1,234.5 and 1.234,5 and 1 234,5, with signs, % and currencies."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codir.table_io.currencies import split_currency
from codir.table_io.table import Table, mask

_GAPS = " \u00a0\u202f\u2009'\u2019"
_NO_NUMBER = pa.array(["-", "--", "\u2013", "\u2014", ".", "na", "n/a", "n.a.", "none", "null"])
_AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}(e-2)?$"
_REWRITES = (
    (r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2"),  # accountants' negatives
    (r"^([+-]?)\p{Sc}\pZ*|\pZ*\p{Sc}$", r"\1"),
    (r"\x{2212}", "-"),
    (r"\pZ*%$", "e-2"),
)


def _grammar(mark: str) -> str:
    """Return the pattern of a number whose decimal mark is `mark`."""
    thousands = f"[{'.' if mark == ',' else ','}{_GAPS}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({thousands}\d{{2,3}})*{thousands}\d{{3}})"
    return rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"


def _showing(mark: str, other: str) -> str:
    """Return the pattern of numbers that prove `mark` decimal: they have it or repeat `other`."""
    decimals = rf"[\d{other}{_GAPS}]*\d[{mark}]\d+"
    return rf"^\s*[+-]?({decimals}|\d{{1,3}}([{other}]\d{{3}}){{2}})\s*$"


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN where missing or unreadable
    unreadable: np.ndarray  # a word, or infinity
    guessed: np.ndarray  # such as 1,234, where nothing shows what the mark is
    currencies: tuple[str, ...] = ()


def decimal_mark(table: Table) -> str | None:
    """Return the mark that most of the table's numbers show, or else the one of its format."""
    step = max(1, len(table) // 1000)
    sample = pa.concat_arrays([pa.array([], pa.string()), *(c[::step] for c in table.cells)])
    marked = pc.utf8_trim(sample.filter(pc.match_substring_regex(sample, r"\d[.,]\d")), " %")
    plain = pc.match_substring_regex(marked, r"^[-+\d.,]+$")
    sample = marked if mask(plain).all() else split_currency(marked)[0]
    clear = sample.filter(pc.invert(pc.match_substring_regex(sample, _AMBIGUOUS)))
    points, commas = (
        mask(pc.match_substring_regex(clear, _showing(*marks))).sum() for marks in (".,", ",.")
    )
    return table.decimal_mark if points == commas else "." if points > commas else ","


def read_numbers(cells: pa.Array, mark: str | None, typical: float | None = None) -> Numbers:
    """Parse a column, given the table's decimal `mark` and the column's `typical` size."""
    nothing = np.zeros(len(cells), bool)
    if (plain := _plain(cells, mark)) is not None:
        return _finite(plain, nothing, nothing)
    cells, currencies = split_currency(to_half_width(cells))
    for pattern, replacement in _REWRITES:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    with_point, with_comma = _read_with(cells, "."), _read_with(cells, ",")
    by_point, by_comma = ~np.isnan(with_point), ~np.isnan(with_comma)
    either = by_point & by_comma & (with_point != with_comma)

    # The column's own numbers speak first, then the table's.
    lead = int((by_point & ~by_comma).sum()) - int((by_comma & ~by_point).sum())
    shown = mark if lead == 0 else "." if lead > 0 else ","
    guessed = nothing if shown else either
    if guessed.any():
        shown = _likelier_mark(with_point, with_comma, either, typical)
    first, second = (with_comma, with_point) if shown == "," else (with_point, with_comma)
    values = np.where(np.isnan(first), second, first)
    absent = mask(pc.is_null(cells)) | mask(pc.is_in(pc.utf8_lower(cells), value_set=_NO_NUMBER))
    found = _finite(values, np.isnan(values) & ~absent, guessed)
    return replace(found, currencies=tuple(filter(None, currencies.unique().to_pylist())))


def to_half_width(cells: pa.Array) -> pa.Array:
    """Return the cells with ASCII in place of the full-width digits of East Asian keyboards."""
    wide = mask(pc.match_substring_regex(cells, "[\uff10-\uff19]")) & is_short(cells)
    if not wide.any():
        return cells
    return pc.replace_with_mask(cells, wide, pc.utf8_normalize(cells.filter(wide), "NFKC"))


def is_short(cells: pa.Array) -> np.ndarray:
    """Return which cells may go to dateutil or to normalisation, which take quadratic time."""
    return mask(pc.less_equal(pc.utf8_length(cells), 100))


def _plain(cells: pa.Array, mark: str | None) -> np.ndarray | None:
    """Parse a column by Arrow's cast, or return None. Patterns take a millisecond to compile."""
    if mark != ".":
        cells = pc.replace_substring(cells, ".", "?")
    if mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return _floats(cells)
    except pa.ArrowInvalid:
        return None


def _read_with(cells: pa.Array, mark: str) -> np.ndarray:
    """Parse cells with this decimal mark, giving NaN for those that do not fit it."""
    fits = pc.match_substring_regex(cells, _grammar(mark))
    bare = pc.replace_substring_regex(cells.filter(fits), rf"[^\d{mark}eE+-]", "")
    values = np.full(len(cells), np.nan)
    values[mask(fits)] = _floats(pc.replace_substring(bare, ",", "."))
    return values


def _likelier_mark(
    with_point: np.ndarray, with_comma: np.ndarray, either: np.ndarray, typical: float | None
) -> str:
    """Return the mark whose reading lies closer to the column's other numbers, or else to 1."""
    others = np.abs(with_point[~either & np.isfinite(with_point) & (with_point != 0)])
    size = typical or (np.median(others) if len(others) else 1)
    point, comma = (
        np.abs(np.log(np.abs(reading[either]) / size)).mean()
        for reading in (with_point, with_comma)
    )
    return "." if point <= comma else ","


def _floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _finite(values: np.ndarray, unreadable: np.ndarray, guessed: np.ndarray) -> Numbers:
    infinite = np.isinf(values)
    return Numbers(np.where(infinite, np.nan, values), unreadable | infinite, guessed)
