"""Categories that look like something else: `NA`, postcodes, and other spellings of a known one."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codir.table_io.table import cell_text, fold_text, mask

BOOLEANS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_WHOLE = re.compile(r"(-?\d+)[.,](?:00?|0{4,})")  # three zeros may be thousands
_PERCENTAGE = re.compile(r"(-?\d+(?:\.\d+)?) ?%")
_POSTCODE_NAME = re.compile(r"(?i)(^|[\W_])(zip|plz|(zip|post|postal)[\W_]?code)$")


def are_letter_codes(cells: pa.Array) -> bool:
    """Return whether a column's values are mostly like EU and APAC, among which NA is one too."""
    distinct = pc.drop_null(cells).unique()
    codes = mask(pc.match_substring_regex(distinct, r"^[A-Z][A-Z\d&/-]{1,5}$"))
    answers = mask(pc.is_in(distinct, value_set=pa.array(["YES", "TRUE", "FALSE"])))
    return codes.sum() > len(distinct) / 2 and not answers.any()


def are_digit_codes(name: str, cells: pa.Array) -> bool:
    """Return whether cells of digits, with no nulls, are postcodes or have leading zeros."""
    if not len(cells) or mask(pc.utf8_is_decimal(cells)).mean() < 0.9:
        return False
    padded = mask(pc.match_substring_regex(cells, r"^0\d+$"))
    lengths = pc.utf8_length(cells).to_numpy()
    # One 007 among numbers of any length is a slip.
    fixed_width = padded.any() and np.mean(lengths == lengths[padded][0]) >= 0.9
    return bool(_POSTCODE_NAME.search(name) or fixed_width or padded.mean() >= 0.1)


def respellings(
    values: Iterable[str], known: Sequence[str], fold: Callable[[str], str] = str
) -> dict[str, str]:
    """Map each unknown value to the known one that means the same, where exactly one does.

    2.0 means 2, 5% means 0.05, and TRUE means true. If all that is known is a yes and a no, 1 and 0
    mean those.
    """

    def plain(value: str) -> str:
        if value.lower() in BOOLEANS:
            return value.lower()
        if percentage := _PERCENTAGE.fullmatch(value):
            return cell_text(float(f"{percentage[1]}e-2"))
        return fold(whole[1] if (whole := _WHOLE.fullmatch(value)) else value)

    binary = all(plain(value) in (*BOOLEANS, "0", "1") for value in known)
    synonyms = BOOLEANS if binary else {}

    def meaning(value: str) -> str:
        return synonyms.get(word := plain(value), word)

    by_meaning: dict[str, str | None] = {}
    for value in known:
        key = meaning(value)
        by_meaning[key] = None if key in by_meaning else value
    unknown = sorted(set(values) - set(known))
    return {value: same for value in unknown if (same := by_meaning.get(meaning(value)))}


def fold_category(value: str) -> str:
    """Return one form for categories that differ in case, spacing or leading zeros."""
    return (value.lstrip("0") or "0") if value.isdecimal() else fold_text(value)
