"""A search, from what was asked to its hits. `Searcher.search` has the steps in their order."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from codir.errors import InvalidInput
from codir.gallery import stored_images
from codir.gallery.collection import Collection
from codir.gallery.inputs import ImageLike, Loaded, Words, check_range, listed
from codir.gallery.labels.edits import SplitEdits
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.results import Edit, Label, SearchQuery, SearchResults
from codir.gallery.search import notices
from codir.gallery.selection import MAX_LIMIT, Conditions, still_matching
from codir.method.factors import Factors
from codir.runtime.model import Encoding, Model
from codir.runtime.readout.query import CANDIDATES, Query
from codir.settings import Settings
from codir.store.index import filters
from codir.store.index.interface import SEARCH_WIDTH, Match
from codir.store.index.ranking import best_first, ranked

MAX_OFFSET = 10_000

Swaps = Mapping[str, str] | Iterable[tuple[str, str]]


@dataclass(frozen=True)
class Question:
    """A search request: a photo, edits to it, and text."""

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

    @property
    def width(self) -> int:
        """How widely the index searches.

        An edited query lies away from every stored vector, so the index must look harder, and
        harder still where no filter leads it to the new label.
        """
        if self.add or self.remove:
            return SEARCH_WIDTH if self.strict else 2 * SEARCH_WIDTH
        return SEARCH_WIDTH if self.text else SEARCH_WIDTH // 2


def edits(replace: Swaps, add: Words, remove: Words) -> tuple[list[str], list[str]]:
    """Return all labels to add and all to remove, with each swap split into its two sides."""
    swaps = list(replace.items() if isinstance(replace, Mapping) else replace)
    if any(isinstance(swap, str) or len(swap) != 2 for swap in swaps):
        raise InvalidInput('replace takes each label with its replacement: {"dog": "cat"}.')
    return [*(new for _, new in swaps), *listed(add)], [*(old for old, _ in swaps), *listed(remove)]


@dataclass(frozen=True)
class Window:
    """The page of a ranking that the caller wants."""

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
        """Return this page of a `ranking`, without the matches below `min_score`."""
        floor = -math.inf if self.min_score is None else self.min_score
        return [match for match in ranking[self.offset : self.end] if match.score >= floor]


class Searcher:
    """Runs searches on one collection, with one model."""

    def __init__(self, collection: Collection, model: Model, settings: Settings) -> None:
        self._collection, self._model, self._settings = collection, model, settings

    def search(
        self, taxonomy: Taxonomy, question: Question, conditions: Conditions, window: Window
    ) -> SearchResults:
        """Return the `window` of hits for a `question` that meet the `conditions`, and warnings."""
        split = SplitEdits.of(taxonomy, question.add, question.remove)
        photo, marks, own_numbers = self._query_photo(question)
        query = self._model.query(
            photo,
            add=split.add,
            remove=split.remove,
            shift=split.shift,
            text=question.text,
            context=question.context,
            method=question.method,
        )
        word_vector = split.word_vector(taxonomy)
        query = replace(
            query,
            vector=query.vector if word_vector is None else query.vector + word_vector,
            removed=[x for x in query.removed if x not in split.implied],
            edits=[x for x in query.edits if x.word not in split.implied],
        )
        described = _describe_query(taxonomy, query, split, photo, marks)
        wanted = [*conditions.must, *query.added, *split.added]
        unwanted = [*conditions.exclude, *query.removed, *split.removed]
        asked = replace(conditions, must=wanted, exclude=unwanted)
        asked = asked if question.strict else conditions
        for tried, loosened in _filter_fallbacks(taxonomy, asked, conditions):  # noqa: B007
            with self._collection.database.read() as records:
                selection, filter_warnings = tried.filter(records)
            if ranking := self._rank(query, selection, own_numbers, window.end, question.width):
                break
        matches = window.of(ranking)

        warnings = notices.other([*query.warnings, *filter_warnings])
        if ranking and loosened:
            warnings.append(notices.nearest(loosened))
        warnings += notices.conflicts(taxonomy, wanted, unwanted)
        if photo and question.add:
            present = {x.label for x in described.labels}
            warnings += [
                notices.not_shown(x) for x in query.removed + split.removed if x not in present
            ]
        if query.rescore and window.end > len(ranking) == CANDIDATES:
            warnings.append(notices.PAPER_LIMIT)
        if ranking and query.close is not None and ranking[0].score < query.close:
            warnings.append(notices.FAR)
        with self._collection.database.read() as records:
            found = still_matching(records, (match.number for match in matches), selection)
            if not ranking:
                warnings.append(
                    notices.why_nothing(records, tried, edits_count=tried != conditions)
                )
        return SearchResults(
            query=described,
            hits=[
                stored_images.hit(found[x.number], x.score) for x in matches if x.number in found
            ],
            warnings=[x.text for x in warnings],
            notices=[x.notice for x in warnings],
        )

    def _query_photo(
        self, question: Question
    ) -> tuple[Encoding | None, dict[str, bool], list[int]]:
        """Return the query photo's encoding, its marks, and the numbers of its stored copies."""
        if question.id is not None:
            with self._collection.database.read() as records:
                record = stored_images.find(records, question.id)
            return stored_images.encoding(record), record.marks, [record.number]
        if question.image is None:
            return None, {}, []
        loaded = Loaded.of(question.image, self._settings)
        encoding = self._model.encode(loaded.picture(self._model.description.image_size).image)
        with self._collection.database.read() as records:
            return encoding, {}, [record.number for record in records.by_hash(loaded.hash())]

    def _rank(
        self,
        query: Query,
        selection: filters.Filter,
        own_numbers: list[int],
        count: int,
        width: int,
    ) -> list[Match]:
        """Return the best matches of a query within a selection, without the query photo."""
        index, vector = self._collection.index(), query.vector.tolist()
        if query.rescore is None:
            # Dropped afterwards, since a filter would test every point that the index visits.
            ranking = ranked(index, vector, selection, count + len(own_numbers), width)
            return [match for match in ranking if match.number not in own_numbers]
        nearest = index.nearest(vector, filters.without(selection, own_numbers), CANDIDATES)
        with self._collection.database.read() as records:
            stored = records.by_numbers(match.number for match in nearest)
        if not stored:
            return []
        factors = [Factors.from_bytes(x.content.analysis.factors) for x in stored.values()]
        return best_first([*map(Match, stored, query.rescore(factors).tolist())])


def _filter_fallbacks(
    taxonomy: Taxonomy, asked: Conditions, given: Conditions
) -> Iterator[tuple[Conditions, list[str]]]:
    """Yield the conditions to try in turn, each with the words that it no longer filters on.

    A vocabulary word is given to few photos, so there may be good hits that lack it.
    """
    yield asked, []
    edited = (x for x in asked.must + asked.exclude if x not in given.must + given.exclude)
    if words := [x for x in edited if x in taxonomy.words]:
        must, exclude = (
            [x for x in side if x not in words] for side in (asked.must, asked.exclude)
        )
        yield replace(asked, must=must, exclude=exclude), words


def _describe_query(
    taxonomy: Taxonomy,
    query: Query,
    split: SplitEdits,
    photo: Encoding | None,
    marks: dict[str, bool],
) -> SearchQuery:
    """Return how the query was read: the photo's labels before and after, and the edits."""
    before, after = (
        {x.label: x.score for x in tags} for tags in (query.labels, query.edited_labels)
    )
    embedding = photo.embedding if photo else None
    taught = taxonomy.taught_scores(embedding, above=0.5)
    named = taxonomy.with_vocabulary(before, embedding)
    if taught or marks or split.added or named != before:
        edited = dict.fromkeys((before.keys() - after.keys()) & taxonomy.objects, False)
        edited |= dict.fromkeys(query.removed + split.removed, False)
        edited |= dict.fromkeys(query.added + split.added, True)
        kept = {x: score for x, score in after.items() if x in named or x not in before}
        words = {x: score for x, score in named.items() if x not in before}
        before = taxonomy.apply_marks(named | taught, marks)
        after = taxonomy.apply_marks(words | kept | taught, marks | edited)
    return SearchQuery(
        labels=[Label(label=label, score=score) for label, score in before.items()],
        edited_labels=[Label(label=label, score=score) for label, score in after.items()],
        edits=[
            *(Edit(word=x, action="add", by="label") for x in split.added),
            *(Edit(**edit._asdict()) for edit in query.edits),
            *(Edit(word=x, action="remove", by="label") for x in split.removed + split.spared),
        ],
        context=query.context,
    )
