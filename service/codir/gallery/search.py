"""Finding stored images: by a query's vector, or by filters alone."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from codir.errors import InvalidInput
from codir.gallery import stored_images
from codir.gallery.results import Edit, Label, Listing, SearchQuery, SearchResults
from codir.method.factors import Factors
from codir.runtime.model import Model
from codir.runtime.readout.query import CANDIDATES, Query
from codir.runtime.readout.readout import Tag
from codir.store.collection import Collection
from codir.store.index import filters
from codir.store.index.interface import Index, Match
from codir.store.index.ranking import best_first, ranked
from codir.store.records.queries import Records

MAX_LIMIT = 1000
MAX_OFFSET = 10_000

Words = str | Iterable[str]


def listed(words: Words) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def edits(
    replace: Mapping[str, str] | Iterable[tuple[str, str]], add: Words, remove: Words
) -> tuple[list[str], list[str]]:
    """All that is to be added, and all that is to be removed."""
    swaps = list(replace.items() if isinstance(replace, Mapping) else replace)
    if any(isinstance(swap, str) or len(swap) != 2 for swap in swaps):
        raise InvalidInput('replace takes each label with its replacement: {"dog": "cat"}.')
    return [*(new for _, new in swaps), *listed(add)], [*(old for old, _ in swaps), *listed(remove)]


def check_range(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise InvalidInput(f"{name} must be from {low:,} to {high:,}, not {value}.")


@dataclass(frozen=True)
class Conditions:
    must: list[str]
    exclude: list[str]
    where: list[str]

    @classmethod
    def of(cls, model: Model, must: Words, exclude: Words, where: Words) -> Self:
        must, exclude = (
            sorted({*map(model.readout.label, listed(side))}) for side in (must, exclude)
        )
        return cls(must, exclude, listed(where))

    def strictly(self, query: Query) -> "Conditions":
        return Conditions([*self.must, *query.added], [*self.exclude, *query.removed], self.where)

    def filter(self, records: Records) -> tuple[filters.Filter, list[str]]:
        return filters.build(self.must, self.exclude, self.where, partial(records.tally, "field"))


@dataclass(frozen=True)
class Window:
    """The part of a ranking that the caller wants."""

    limit: int
    offset: int
    min_score: float | None

    def __post_init__(self) -> None:
        check_range("limit", self.limit, 1, MAX_LIMIT)
        check_range("offset", self.offset, 0, MAX_OFFSET)
        check_range("min_score", self.min_score, -math.inf, math.inf)

    @property
    def end(self) -> int:
        return self.offset + self.limit

    def of(self, ranking: list[Match]) -> list[Match]:
        floor = -math.inf if self.min_score is None else self.min_score
        return [match for match in ranking[self.offset : self.end] if match.score >= floor]


def search(
    collection: Collection,
    query: Query,
    conditions: Conditions,
    window: Window,
    strict: bool,
    itself: Sequence[int],
) -> SearchResults:
    asked = conditions.strictly(query) if strict else conditions
    with collection.database.read() as records:
        selection, warnings = asked.filter(records)
    index = collection.index()
    if query.rescore is None:
        # Dropped afterwards, since a filter would test every point that the index visits.
        ranking = ranked(index, query.vector.tolist(), selection, window.end + len(itself))
        ranking = [match for match in ranking if match.number not in itself]
    else:
        ranking = _rescored(index, query, filters.without(selection, itself))
        if window.end > len(ranking) == CANDIDATES:
            warnings.append(f"method=paper ranks only the {CANDIDATES} nearest images.")
    if ranking and query.close is not None and ranking[0].score < query.close:
        warnings.append("Nothing in the collection is close to this. These are the least far.")
    matches = window.of(ranking)
    with collection.database.read() as records:
        found = records.by_numbers(match.number for match in matches)
        if not ranking:
            warnings.append(_why_nothing(records, asked, edits_count=asked != conditions))
    return SearchResults(
        query=SearchQuery(
            labels=_labels(query.labels),
            edited_labels=_labels(query.edited_labels),
            edits=[Edit(**edit._asdict()) for edit in query.edits],
            context=query.context,
        ),
        hits=[stored_images.hit(found[m.number], m.score) for m in matches if m.number in found],
        warnings=[*query.warnings, *warnings],
    )


def listing(
    collection: Collection, conditions: Conditions, limit: int, cursor: str | None
) -> Listing:
    check_range("limit", limit, 1, MAX_LIMIT)
    if cursor and not re.fullmatch("[0-9]{1,18}", cursor):
        raise InvalidInput("The cursor must be the `next` of the page before, as it was given.")
    with collection.database.read() as records:
        selection, warnings = conditions.filter(records)
    index = collection.index()
    numbers = index.page(selection, int(cursor or 0), limit + 1)
    # The common cases have a running count; any other means visiting every match.
    tallied = len(conditions.must) <= 1 and not conditions.exclude and not conditions.where
    total = 0 if tallied else index.count(selection)
    with collection.database.read() as records:
        found = records.by_numbers(numbers[:limit])
        if tallied:
            total = records.tally("label" if conditions.must else "image", *conditions.must)
    return Listing(
        images=[stored_images.image(found[number]) for number in numbers if number in found],
        total=total,
        next=str(numbers[limit]) if len(numbers) > limit else None,
        warnings=warnings,
    )


def _rescored(index: Index, query: Query, selection: filters.Filter) -> list[Match]:
    candidates = index.nearest(query.vector.tolist(), selection, CANDIDATES, factors=True)
    if not candidates or query.rescore is None:
        return candidates
    scores = query.rescore([Factors.from_bytes(match.factors) for match in candidates])
    pairs = zip(candidates, scores.tolist(), strict=True)
    return best_first([match._replace(score=score) for match, score in pairs])


def _why_nothing(records: Records, asked: Conditions, edits_count: bool) -> str:
    if not records.tally("image"):
        return "The collection is empty. Add images, or index a folder."
    if absent := [label for label in asked.must if not records.tally("label", label)]:
        reason = f"No image shows {_quoted(absent)}."
    else:
        parts = [
            asked.must and f"shows {_quoted(asked.must)}",
            asked.exclude and f"is without {_quoted(asked.exclude)}",
            asked.where and f"matches {_quoted(asked.where)}",
        ]
        reason = f"No other image {' and '.join(part for part in parts if part) or 'is stored'}."
    return f"{reason} With strict=false the edits only rank." if edits_count else reason


def _quoted(words: list[str]) -> str:
    return " and ".join(map(repr, dict.fromkeys(words)))


def _labels(tags: list[Tag]) -> list[Label]:
    return [Label(label=tag.label, score=tag.score) for tag in tags]
