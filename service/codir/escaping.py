"""Showing and comparing text that someone else chose, such as a file's name."""

import re
import unicodedata
from typing import Literal

# Controls, line separators, the overrides of writing direction, and bytes that were not text.
_UNRULY = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
# The digits' repeat is possessive: it shares spaces with what follows, and would try every split.
_HARMLESS = re.compile(
    r"\s*[+-]?[$€£¥]?(\d[\d.,' \u00a0\u202f]*+|[.,]\d+)([eE][+-]?\d+)? ?[%$€£¥]?\s*|\s*[=+@-]\s*"
)
# Thirty signs that may be combining marks. Unicode's stream-safe text has no longer run of those.
_MARKS = re.compile(r"((?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){30})")


def one_line(text: str) -> str:
    """Return `text` with escapes such as \\n for what could forge a line or steer a terminal."""
    return _UNRULY.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inert(cell: str) -> str:
    """Return `cell`, with an apostrophe first if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Return `text` in a Unicode normal form, in linear time.

    `unicodedata.normalize` sorts a run of combining marks in quadratic time, and holds the GIL.
    """
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _MARKS.split(text))
