"""Label and `where` filters, as the JSON that Qdrant takes."""

import calendar
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from codir.errors import InvalidInput, TooLarge
from codir.store import metadata
from codir.store.index import words

Filter = dict[str, Any]

EVERYTHING: Filter = {"must": [], "must_not": []}
MAX_WHERE = 100
_WHERE = re.compile(rf"({metadata.KEY.pattern})\s*(:|~|==|!=|>=|<=|>|<)(.*)", re.DOTALL)
_PERIOD = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")
_BOUNDS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_DAY_SECONDS = 86_400


def build(
    must: Sequence[str], exclude: Sequence[str], where: Sequence[str], in_use: Callable[[str], int]
) -> tuple[Filter, list[str]]:
    """Return the filter for labels to require and exclude and `where` terms, and its warnings.

    `in_use` counts the images that have a metadata key, or a key's values as numbers or dates.
    """
    if len(where) > MAX_WHERE:
        raise TooLarge(f"At most {MAX_WHERE} where filters can be combined, not {len(where)}.")
    required = [_any_value("labels", [label]) for label in dict.fromkeys(must)]
    forbidden = [_any_value("labels", sorted(set(exclude)))] if exclude else []
    matches: dict[str, list[str]] = defaultdict(list)
    bounds: dict[str, dict[str, float]] = defaultdict(dict)
    warnings = []
    for key, operator, text in map(_parse, where):
        if not in_use(key):
            warnings.append(f"No image has the metadata key {key!r}.")
        if operator == ":":
            matches[key].append(text)
        elif operator == "~":
            required.append(_with_words(key, text, in_use))
            if not words.sought(text):
                warnings.append(f"The filter {key}~ has no word to look for.")
        elif operator in ("==", "!="):
            (required if operator == "==" else forbidden).append(_equal(key, [text], in_use))
        else:
            by_scale = _bounds_by_scale(key, operator, text)
            usable = [scale for scale in by_scale if in_use(scale)]
            if in_use(key) and not usable:
                warnings.append(f"No value under {key!r} can be compared with {text!r}.")
            required.append(_any_condition([_within(x, by_scale[x]) for x in usable or by_scale]))
            bounds[key] |= by_scale.get(metadata.date_scale(key), {})
    required += [_equal(key, texts, in_use) for key, texts in matches.items()]
    for key, span in bounds.items():
        if in_use(metadata.date_scale(key)) and _is_empty(span):
            warnings.append(f"The range of {key!r} ends before it starts. Swap its two dates.")
    return {"must": required, "must_not": forbidden}, list(dict.fromkeys(warnings))


def any_match_on(where: Sequence[str], key: str) -> Filter | None:
    """Return a filter for any of the `:`, `==` and `~` terms on `key`, or None without one."""
    options = [
        build([], [], [term], lambda _: 0)[0]
        for term, (name, operator, _) in zip(where, map(_parse, where), strict=True)
        if name == key and operator in (":", "==", "~")
    ]
    return {"should": options} if options else None


def mentioning(selection: Filter, text: str) -> Filter | None:
    """Return `selection`, narrowed to the images that mention every word of `text`.

    The words may be spread over an image's title, caption, keywords and file names. Return None
    if `text` has no word.
    """
    if not (options := [_all_words(reading) for reading in words.readings(text)]):
        return None
    return selection | {"must": [*selection.get("must", ()), _any_condition(options)]}


def not_mentioning(selection: Filter, text: str) -> Filter:
    """Return `selection`, less the images that mention every word of `text`."""
    found = mentioning({}, text) or EVERYTHING
    return selection | {"must_not": [*selection.get("must_not", ()), *found["must"]]}


def with_any_label(selection: Filter, labels: list[str]) -> Filter:
    """Return `selection`, narrowed to the images that have one of the `labels` or more."""
    return selection | {"must": [*selection.get("must", ()), _any_value("labels", labels)]}


def only(selection: Filter, numbers: Collection[int]) -> Filter:
    """Return `selection`, narrowed to the images with these numbers."""
    return selection | {"must": [*selection.get("must", ()), {"has_id": sorted(numbers)}]}


def without(selection: Filter, numbers: Collection[int]) -> Filter:
    """Return `selection`, less the images with these numbers."""
    if not numbers:
        return selection
    return selection | {"must_not": [*selection.get("must_not", ()), {"has_id": sorted(numbers)}]}


def _parse(where: str) -> tuple[str, str, str]:
    """Split a `where` term into its key, operator and value."""
    match = _WHERE.fullmatch(metadata.printable(where).strip())
    if match is None:
        raise InvalidInput(
            f"Cannot read the filter {where!r:.80}. Write album:trips to match, album!=trips "
            "for the opposite, caption~red boat for words in a text, or compare with >, >=, < or "
            "<=, as in taken_at>=2020-06-01."
        )
    return match[1], match[2], match[3].strip()


def _equal(key: str, texts: list[str], in_use: Callable[[str], int]) -> Filter:
    """Return a condition for any of these values. A year or a month also matches dates in it."""
    terms = [term for text in texts for term in metadata.terms_matching(key, text)]
    scale = metadata.date_scale(key)
    periods = filter(None, (_period(text) for text in texts if len(text) < len("2021-06-15")))
    spans = [_within(scale, {"gte": start, "lt": end}) for start, end in periods if in_use(scale)]
    return _any_condition([_any_value("terms", terms), *spans])


def _with_words(key: str, text: str, in_use: Callable[[str], int]) -> Filter:
    """Return a condition for a key with all these words. A number or a date has to equal them."""
    sought = words.under(key, words.sought(text))
    equal = _equal(key, [text], in_use)
    return _any_condition([_all_words(sought), equal]) if sought else equal


def _any_condition(options: list[Filter]) -> Filter:
    return options[0] if len(options) == 1 else {"should": options}


def _is_empty(span: dict[str, float]) -> bool:
    """Return whether no value can meet all of these bounds."""
    start = max(span.get("gte", -math.inf), span.get("gt", -math.inf))
    return start >= span.get("lt", math.inf) or start > span.get("lte", math.inf)


def _bounds_by_scale(key: str, operator: str, text: str) -> dict[str, dict[str, float]]:
    """Return a comparison's bound as a number, as a date, or as both: 2020 is also a year."""
    by_scale = {}
    if (number := metadata.as_number(text)) is not None:
        by_scale[metadata.number_scale(key)] = {_BOUNDS[operator]: number}
    if period := _period(text):
        # "Up to June" includes all of June, and "after June" none of it.
        edge = period[0] if operator in (">=", "<") else period[1]
        by_scale[metadata.date_scale(key)] = {"gte" if ">" in operator else "lt": edge}
    elif (moment := metadata.as_moment(text)) is not None:
        by_scale[metadata.date_scale(key)] = {_BOUNDS[operator]: moment}
    if not by_scale:
        raise InvalidInput(
            f"{key}{operator} needs a number or an ISO date such as 2020-06-01, not {text!r:.80}."
        )
    return by_scale


def _period(text: str) -> tuple[float, float] | None:
    """Return the timestamps at which a year, month or day and the next one start, or None."""
    if not (match := _PERIOD.fullmatch(text)):
        return None
    year, month, day = match.groups()
    start = metadata.as_moment(f"{year}-{month or '01'}-{day or '01'}")
    if start is None:
        return None
    if day:
        days = 1
    elif month:
        days = calendar.monthrange(int(year), int(month))[1]
    else:
        days = 365 + calendar.isleap(int(year))
    return start, start + days * _DAY_SECONDS


def _any_value(key: str, values: list[str]) -> Filter:
    return {"key": key, "match": {"any": values}}


def _all_words(sought: list[str]) -> Filter:
    """Return a condition for all of these indexed words."""
    # One `text` match would say the same, but Qdrant then visits every point if a word is unknown.
    return {"must": [{"key": "words", "match": {"text_any": word}} for word in sought]}


def _within(scale: str, bound: dict[str, float]) -> Filter:
    """Return a condition for a value on `scale` that meets `bound`."""
    both = [_any_value("scale", [scale]), {"key": "value", "range": bound}]
    return {"nested": {"key": "ranges[]", "filter": {"must": both}}}
