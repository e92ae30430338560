"""A search, from what was asked to its hits. `search` has the steps in their order."""

import math
from dataclasses import replace

from codir.errors import InvalidInput
from codir.gallery import ordering, stored_images
from codir.gallery.collection import Collection
from codir.gallery.inputs import ImageLike
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.requests import SearchRequest
from codir.gallery.results import Hit, SearchResults
from codir.gallery.search import explaining, notices, ranking, sentences
from codir.gallery.search.photo import QueryPhoto
from codir.gallery.search.planning import Plan, Planner
from codir.gallery.search.ranking import MENTIONED, Ranked, Tier
from codir.gallery.search.resolving import Edits, Resolver
from codir.gallery.selection import Conditions
from codir.runtime.readout.query import Query, build_query
from codir.store.index import filters
from codir.store.index.interface import SEARCH_WIDTH
from codir.store.index.matching import matches
from codir.store.records import taught
from codir.store.records.record import Record

MAX_SORTED = 10_000  # How many close hits are sorted by date.


def search(
    collection: Collection, image: ImageLike | None, request: SearchRequest
) -> SearchResults:
    """Return one page of hits for an `image` or none and a `request`, with warnings."""
    taxonomy, model = collection.taxonomy(), collection.model
    text, order = _text_and_order(request)
    _check_start(image, request, text)
    conditions = Conditions.of(taxonomy, **request.filters())
    like, unlike = (_examples(collection, ids) for ids in (request.like, request.unlike))
    photo = QueryPhoto.load(collection, taxonomy, image, request.id)

    # Read the words, decide what changes and what stays, edit the factors, and build the vector.
    seen = (photo.labels, photo.subject) if photo else ()
    edits = Resolver(taxonomy, photo is not None, *seen).resolve(request, text)
    examples = ([*map(stored_images.encoding, records)] for records in (like, unlike))
    plan = Planner(taxonomy, model.text, edits, photo).plan(*examples)
    query = build_query(model.readout, plan.intent, request.context, request.method)

    # Build the filters, and rank.
    asked = conditions
    if request.strict:
        must, exclude = [*conditions.must, *plan.required], [*conditions.exclude, *plan.removed]
        asked = replace(conditions, must=must, exclude=exclude)
    tiers, filter_warnings = _tiers(
        collection, request, text, edits, plan, query, conditions, asked
    )
    left_out = {*(photo.numbers if photo else ()), *(record.number for record in like + unlike)}
    end, by_score = request.offset + request.limit, order == "score"
    count, width = end if by_score else MAX_SORTED + 1, _width(request, edits)
    ranked = ranking.by_score(collection, query, tiers, left_out, count, width, not by_score)
    if not ranked and edits.is_description and asked != conditions:
        with collection.database.read() as records:  # Nothing has the label: give the nearest.
            nearest = [Tier(conditions.filter(records)[0], close=math.inf)]
        ranked = ranking.by_score(collection, query, nearest, left_out, end, width)
    listed = [x for x in ranked if request.min_score is None or x.score >= request.min_score]
    if not by_score:
        close = [hit for hit in listed if hit.is_close][:MAX_SORTED]
        listed = ranking.by_date(collection, close, ordering.order_of(order))

    # Explain.
    warnings = notices.about_words(model, edits, is_mentioned=any(x.tier.bonus for x in ranked))
    warnings += notices.other(filter_warnings)
    warnings += notices.about_labels(taxonomy, photo, edits, plan, conditions)
    warnings += notices.about_hits(ranked, end, MAX_SORTED * (not by_score), bool(query.rescore))
    if not ranked and query.vector.any():
        with collection.database.read() as records:
            warnings.append(notices.why_nothing(records, asked, edits_count=asked != conditions))
    return SearchResults(
        query=explaining.describe(taxonomy, photo, edits, plan, query, order),
        hits=_hits(collection, query, listed[request.offset : end], request.explain),
        warnings=[x.text for x in warnings],
        notices=[x.notice for x in warnings],
    )


def needs_text_tower(taxonomy: Taxonomy, request: SearchRequest, has_image: bool) -> bool:
    """Return whether a search has words that are no labels, and so would wait for the tower."""
    resolver = Resolver(taxonomy, has_image or request.id is not None)
    edits = resolver.resolve(request, _text_and_order(request)[0])
    return bool(edits.text or edits.phrases)


def _text_and_order(request: SearchRequest) -> tuple[str, str]:
    """Return a request's text, and the order that it or the end of that text asks for."""
    text = (request.text or "").strip()
    text, order = (text, None) if request.literal else sentences.split_order(text)
    return text, order if order and request.order == "score" else request.order


def _check_start(image: ImageLike | None, request: SearchRequest, text: str) -> None:
    """Raise InvalidInput unless a search has one photo, or something else to start from."""
    if image is not None and request.id is not None:
        raise InvalidInput("Give either an image or the id of a stored one, not both.")
    words = text or request.add or request.with_ or request.keep
    if image is None and request.id is None and not (words or request.like or request.unlike):
        raise InvalidInput(
            "There is nothing to search for. Give an image, the id of a stored one, "
            "examples, a label to add, or text."
        )


def _examples(collection: Collection, ids: list[str]) -> list[Record]:
    """Return the stored images with these ids, each once."""
    if not ids:
        return []
    with collection.database.read() as records:
        return [stored_images.find(records, id) for id in dict.fromkeys(ids)]


def _tiers(
    collection: Collection,
    request: SearchRequest,
    text: str,
    edits: Edits,
    plan: Plan,
    query: Query,
    conditions: Conditions,
    asked: Conditions,
) -> tuple[list[Tier], list[str]]:
    """Return the tiers of a search, and its filters' warnings.

    First come the photos whose own text has the words, and then all that pass the filters.
    """
    with collection.database.read() as records:
        selection, warnings = asked.filter(records)
        unedited = conditions.filter(records)[0] if text and asked != conditions else selection
        if request.strict:  # A word only ranks, but where the user has denied it, that holds.
            words = [label for label in plan.added if label not in plan.required]
            selection = filters.without(selection, taught.marked_no(records, words))
    # Beside a photo, an edit says what to change, and is not looked up.
    whole = "" if plan.intent.photo else text
    rest = edits.text if edits.text and edits.text.casefold() != whole.casefold() else ""
    mentions = filters.mentioning(unedited, whole), filters.mentioning(selection, rest)
    bonuses = (2 * MENTIONED if rest else MENTIONED), MENTIONED
    tiers = [Tier(x, -math.inf, bonus) for x, bonus in zip(mentions, bonuses, strict=True) if x]
    # Where labels are all that is asked for, a hit that passes the filter has it all.
    is_filtered = all(term.label in plan.required and not term.phrase for term in edits.add)
    only_labels = is_filtered and not (plan.intent.photo or plan.intent.like or edits.text)
    close = -math.inf if only_labels and request.strict else query.close
    return tiers + ([Tier(selection, close)] if query.vector.any() or plan.added else []), warnings


def _width(request: SearchRequest, edits: Edits) -> int:
    """Return how widely a server's index searches.

    An edited query lies away from every stored vector, so the index must look harder, and harder
    still where no filter leads it to the new label.
    """
    if edits.add or edits.remove:
        return SEARCH_WIDTH if request.strict else 2 * SEARCH_WIDTH
    return SEARCH_WIDTH if edits.text or request.like else SEARCH_WIDTH // 2


def _hits(collection: Collection, query: Query, page: list[Ranked], explain: bool) -> list[Hit]:
    """Return a page's images, but for those that have changed since and no longer match."""
    with collection.database.read() as records:
        found = records.by_numbers(hit.number for hit in page)
    return [
        stored_images.hit(
            record,
            hit.score,
            hit.is_close,
            explaining.reasons(query, hit, record) if explain else None,
        )
        for hit in page
        if (record := found.get(hit.number)) and matches(hit.tier.selection, record)
    ]
