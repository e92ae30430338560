"""A search's warnings, each with a code by which a client can put it in its own words."""

from collections.abc import Iterable
from typing import NamedTuple

from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.results import Notice
from codir.gallery.selection import Conditions
from codir.runtime.readout.query import CANDIDATES
from codir.store.records.queries import Records


class SearchWarning(NamedTuple):
    """A warning's sentence, and its code."""

    text: str
    notice: Notice


FAR = SearchWarning(
    "Nothing in the collection is close to this. These are the nearest.", Notice(code="far")
)
PAPER_LIMIT = SearchWarning(
    f"method=paper ranks only the {CANDIDATES} nearest images.", Notice(code="paper_limit")
)


def other(texts: Iterable[str]) -> list[SearchWarning]:
    """Return warnings that have no code of their own."""
    return [SearchWarning(text, Notice(code="other")) for text in texts]


def not_shown(label: str) -> SearchWarning:
    """Return the warning that a label to be swapped out is not in the query photo."""
    text = f"The query photo does not seem to show '{label}'."
    return SearchWarning(text, Notice(code="not_shown", labels=[label]))


def nearest(words: list[str]) -> SearchWarning:
    """Return the warning that edits on these words only ranked, since filtering left no hit."""
    text = f"No other image is tagged as the edits on {_quoted(words)} ask. These are the nearest."
    return SearchWarning(text, Notice(code="nearest", labels=words))


def conflicts(
    taxonomy: Taxonomy, wanted: Iterable[str], unwanted: Iterable[str]
) -> list[SearchWarning]:
    """Return a warning for each wanted label that is, or lies inside, an unwanted one."""
    unwanted = set(unwanted)
    return [
        SearchWarning(
            f"'{label}' is asked for and '{x}' is left out, but every {label} counts as {x}."
            if x != label
            else f"'{label}' is both asked for and left out.",
            Notice(code="conflict", labels=[label, x]),
        )
        for label in dict.fromkeys(wanted)
        for x in (label, *taxonomy.ancestors(label))
        if x in unwanted
    ]


def why_nothing(records: Records, asked: Conditions, edits_count: bool) -> SearchWarning:
    """Return why a search has no hit. `edits_count` says that its edits were filters too."""
    if not records.tally("image"):
        return SearchWarning(
            "The collection is empty. Add images, or index a folder.", Notice(code="empty")
        )
    hint = " With strict=false the edits only rank." if edits_count else ""
    if absent := [x for x in dict.fromkeys(asked.must) if not records.tally("label", x)]:
        notice = Notice(code="none_shows", labels=absent, strict_hint=edits_count)
        return SearchWarning(f"No image shows {_quoted(absent)}.{hint}", notice)
    parts = [
        asked.must and f"shows {_quoted(asked.must)}",
        asked.exclude and f"is without {_quoted(asked.exclude)}",
        asked.where and f"matches {_quoted(asked.where)}",
        asked.name and f"has a name like {asked.name!r}",
    ]
    reason = f"No other image {' and '.join(part for part in parts if part) or 'is stored'}."
    return SearchWarning(reason + hint, Notice(code="no_match", strict_hint=edits_count))


def _quoted(words: list[str]) -> str:
    return " and ".join(map(repr, dict.fromkeys(words)))
