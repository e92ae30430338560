"""The three-way merge of what the user said in codir with what a photo's files say.

`mine` is the user's value, `theirs` what the files say now, and `base` what they said when the two
were last compared. The side that has changed since then wins. If both have, it is a conflict, and
each keeps its value. Keywords merge as a set, and so never conflict.

`base` and `theirs` are lists, since a photo's copies may each have a sidecar.
"""

import re
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from codir.store.metadata import as_moment

# The keys that a sidecar can hold. Under any other, the user's value simply wins.
KEYS = ("keywords", "rating", "title", "caption", "taken_at", "latitude", "longitude")
# What a file's reader keeps of a keyword, and of any other text.
_KEYWORD_LENGTH, _TEXT_LENGTH = 100, 2000


class FileState(NamedTuple):
    """What an image's files say under one key, and how many sidecars they have."""

    values: list[Any]
    sidecars: int


def winner(
    key: str, base: list[Any], mine: Any, theirs: list[Any]
) -> Literal["mine", "theirs", None]:
    """Return whose value stands, or None for a conflict."""
    is_changed_there = bool(without(key, theirs, [mine, *base]))
    if without(key, [mine], base):  # The files do not have the user's value yet.
        return None if is_changed_there else "mine"
    if without(key, [mine], theirs):
        return "theirs"
    return None if is_changed_there else "mine"  # One copy's sidecar has it, and another's differs.


def keywords(base: list[Any], mine: list[Any], theirs: list[Any]) -> list[Any]:
    """Return the user's keywords with the files' additions and removals."""
    kept = without("keywords", mine, without("keywords", base, theirs))
    return kept + without("keywords", theirs, [*base, *mine])


def without(key: str, values: list[Any], others: list[Any]) -> list[Any]:
    """Return the values that are not among `others`, however a file would spell them."""
    known = {_spelling(key, value) for value in others}
    return [value for value in values if _spelling(key, value) not in known]


def _spelling(key: str, value: Any) -> object:
    """Return a value in a form that writing it to a sidecar and reading it back does not change."""
    length = _KEYWORD_LENGTH if key == "keywords" else _TEXT_LENGTH
    text = re.sub(r"[\s\0-\x1f]", " ", "" if value is None else str(value)).strip()[:length].strip()
    if key == "taken_at" and as_moment(text) is not None:
        return as_moment(re.sub(r"(:\d\d)(\.\d+)?(Z|[+-][\d:]+)?$", r"\1", text))
    if key in ("rating", "latitude", "longitude"):
        with suppress(ValueError):
            return "" if key == "rating" and not float(text) else round(float(text), 6)
    return text
