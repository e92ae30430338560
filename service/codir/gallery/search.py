"""A search, from what was asked to its hits. `Searcher.search` has the steps in their order."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from codir.errors import InvalidInput
from codir.gallery import stored_images
from codir.gallery.inputs import ImageLike, Loaded, Words, check_range, listed
from codir.gallery.results import Edit, Label, SearchQuery, SearchResults
from codir.gallery.selection import MAX_LIMIT, Conditions, still_matching
from codir.method.factors import Factors
from codir.runtime.model import Encoding, Model
from codir.runtime.readout.query import CANDIDATES, Query
from codir.runtime.readout.readout import Tag
from codir.settings import Settings
from codir.store.collection import Collection
from codir.store.index import filters
from codir.store.index.interface import Match
from codir.store.index.ranking import best_first, ranked
from codir.store.records.queries import Records

MAX_OFFSET = 10_000

Swaps = Mapping[str, str] | Iterable[tuple[str, str]]


@dataclass(frozen=True)
class Question:
    """What is looked for: a photo, edits to it, and text."""

    image: ImageLike | None
    id: str | None
    text: str | None
    add: list[str]
    remove: list[str]
    strict: bool
    context: float | None
    method: str | None

    def __post_init__(self) -> None:
        check_range("context", self.context, 0, 1)
        if self.image is not None and self.id is not None:
            raise InvalidInput("Give either an image or the id of a stored one, not both.")
        if self.image is None and self.id is None and not self.add and not self.text:
            raise InvalidInput(
                "There is nothing to search for. Give an image, the id of a stored one, "
                "a label to add, or text."
            )


def edits(replace: Swaps, add: Words, remove: Words) -> tuple[list[str], list[str]]:
    """All that is to be added, and all that is to be removed."""
    swaps = list(replace.items() if isinstance(replace, Mapping) else replace)
    if any(isinstance(swap, str) or len(swap) != 2 for swap in swaps):
        raise InvalidInput('replace takes each label with its replacement: {"dog": "cat"}.')
    return [*(new for _, new in swaps), *listed(add)], [*(old for old, _ in swaps), *listed(remove)]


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


class Searcher:
    def __init__(self, collection: Collection, model: Model, settings: Settings) -> None:
        self._collection, self._model, self._settings = collection, model, settings

    def search(self, question: Question, conditions: Conditions, window: Window) -> SearchResults:
        photo, itself = self._photo(question)
        query = self._model.query(
            photo,
            add=question.add,
            remove=question.remove,
            text=question.text,
            context=question.context,
            method=question.method,
        )
        asked = _strictly(conditions, query) if question.strict else conditions
        with self._collection.database.read() as records:
            selection, warnings = asked.filter(records)

        ranking = self._rank(query, selection, itself, window.end)
        if query.rescore and window.end > len(ranking) == CANDIDATES:
            warnings.append(f"method=paper ranks only the {CANDIDATES} nearest images.")
        if ranking and query.close is not None and ranking[0].score < query.close:
            warnings.append("Nothing in the collection is close to this. These are the least far.")

        matches = window.of(ranking)
        with self._collection.database.read() as records:
            found = still_matching(records, (match.number for match in matches), selection)
            if not ranking:
                warnings.append(_why_nothing(records, asked, edits_count=asked != conditions))
        hits = [stored_images.hit(found[x.number], x.score) for x in matches if x.number in found]
        return SearchResults(query=_told(query), hits=hits, warnings=[*query.warnings, *warnings])

    def _photo(self, question: Question) -> tuple[Encoding | None, list[int]]:
        """The query photo's encoding, and the numbers of the stored images that are itself."""
        if question.id is not None:
            with self._collection.database.read() as records:
                record = stored_images.find(records, question.id)
            return stored_images.encoding(record), [record.number]
        if question.image is None:
            return None, []
        loaded = Loaded.of(question.image, self._settings)
        encoding = self._model.encode(loaded.picture().image)
        with self._collection.database.read() as records:
            return encoding, [record.number for record in records.by_hash(loaded.hash())]

    def _rank(
        self, query: Query, selection: filters.Filter, itself: list[int], count: int
    ) -> list[Match]:
        index, vector = self._collection.index(), query.vector.tolist()
        if query.rescore is None:
            # Dropped afterwards, since a filter would test every point that the index visits.
            ranking = ranked(index, vector, selection, count + len(itself))
            return [match for match in ranking if match.number not in itself]
        nearest = index.nearest(vector, filters.without(selection, itself), CANDIDATES, True)
        if not nearest:
            return []
        scores = query.rescore([Factors.from_bytes(match.factors) for match in nearest]).tolist()
        return best_first([x._replace(score=y) for x, y in zip(nearest, scores, strict=True)])


def _strictly(conditions: Conditions, query: Query) -> Conditions:
    must, exclude = [*conditions.must, *query.added], [*conditions.exclude, *query.removed]
    return replace(conditions, must=must, exclude=exclude)


def _told(query: Query) -> SearchQuery:
    return SearchQuery(
        labels=_labels(query.labels),
        edited_labels=_labels(query.edited_labels),
        edits=[Edit(**edit._asdict()) for edit in query.edits],
        context=query.context,
    )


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
            asked.name and f"has a name like {asked.name!r}",
        ]
        reason = f"No other image {' and '.join(part for part in parts if part) or 'is stored'}."
    return f"{reason} With strict=false the edits only rank." if edits_count else reason


def _quoted(words: list[str]) -> str:
    return " and ".join(map(repr, dict.fromkeys(words)))


def _labels(tags: list[Tag]) -> list[Label]:
    return [Label(label=tag.label, score=tag.score) for tag in tags]
