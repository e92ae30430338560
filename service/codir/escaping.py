"""Showing text that someone else chose, such as a file's name."""

import re

# Controls, line separators, the overrides of writing direction, and bytes that were not text.
_UNRULY = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_HARMLESS = re.compile(
    r"\s*[+-]?[$€£¥]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][+-]?\d+)? ?[%$€£¥]?\s*|\s*[=+@-]\s*"
)


def one_line(text: str) -> str:
    """With escapes such as \\n for whatever could forge a line or steer a terminal."""
    return _UNRULY.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell
