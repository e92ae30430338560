"""Asking the index for a query's hits, and putting them in order."""

import math
from collections.abc import Collection as Numbers
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from codir.gallery.collection import Collection
from codir.gallery.search.tiers import Tier
from codir.method.factors import Factors
from codir.runtime.readout.query import CANDIDATES, Query
from codir.store.index import filters
from codir.store.index.interface import Match
from codir.store.index.ranking import best_first, ranked
from codir.store.records import catalog
from codir.store.records.catalog import Order

_JUDGED = 40  # How many of the best hits are tested one by one, for where the close ones end.


class Ranked(NamedTuple):
    """A hit, with its tier's bonus in its score."""

    number: int
    score: float
    is_close: bool
    tier: Tier


def by_score(
    collection: Collection,
    query: Query,
    tiers: Sequence[Tier],
    left_out: Numbers[int],
    count: int,
    width: int,
    only_close: bool = False,
) -> list[Ranked]:
    """Return the best `count` hits or more, tier by tier, without the images `left_out`.

    With `only_close`, the index is not asked for more once the hits are no longer close.
    """
    if query.rescore and tiers:
        return _by_paper(collection, query, tiers[-1], left_out)
    index, vector = collection.index(), query.vector.tolist()
    hits: list[Ranked] = []
    for tier in tiers:
        if len(hits) >= count:
            break
        # Dropped afterwards, since a filter would test every point that the index visits.
        seen = {*left_out, *(hit.number for hit in hits)}
        floor = tier.close if only_close and not query.requirements else -math.inf
        matches = ranked(
            index, vector, tier.selection, max(count + len(left_out), _JUDGED), width, floor
        )
        close = tier.close
        if query.requirements and matches and math.isfinite(close):
            close = _least_close_score(collection, query, matches[:_JUDGED], left_out)
        hits += [
            Ranked(number, score + tier.bonus, score >= close, tier)
            for number, score in matches
            if number not in seen
        ]
    return hits


def by_date(collection: Collection, hits: Sequence[Ranked], order: Order) -> list[Ranked]:
    """Return the `hits` in the `order` of their dates."""
    by_number = {hit.number: hit for hit in hits}
    with collection.database.read() as records:
        return [by_number[x.number] for x in catalog.places(records.db, order, [*by_number])]


def _least_close_score(
    collection: Collection, query: Query, best: list[Match], left_out: Numbers[int]
) -> float:
    """Return the score that best parts the hits that meet the query's requirements from the rest.

    A sure subject can outscore a missing setting, so no fixed score would do.
    """
    best = [match for match in best if match.number not in left_out]
    with collection.database.read() as records:
        stored = records.by_numbers(match.number for match in best)
    meets = [
        number in stored
        and all(
            x.vector @ stored[number].content.analysis.vector >= x.close for x in query.requirements
        )
        for number, _ in best
    ]
    lead = [0, *accumulate(2 if x else -1 for x in meets)]  # Better one too many than one missed.
    count = lead.index(max(lead))
    if not count:
        return math.inf
    last = best[count - 1].score
    # If they still meet them at the end, more do further down.
    return min(last, query.close) if count > _JUDGED - 5 else last


def _by_paper(
    collection: Collection, query: Query, tier: Tier, left_out: Numbers[int]
) -> list[Ranked]:
    """Return the nearest images, ranked again by the paper's similarity of their factors.

    That has no threshold, so as many of them count as close as did before.
    """
    assert query.rescore
    selection = filters.without(tier.selection, left_out)
    nearest = collection.index().nearest(query.vector.tolist(), selection, CANDIDATES)
    with collection.database.read() as records:
        stored = records.by_numbers(match.number for match in nearest)
    if not stored:
        return []
    factors = [Factors.from_bytes(x.content.analysis.factors) for x in stored.values()]
    matches = best_first([*map(Match, stored, query.rescore(factors).tolist())])
    close = sum(match.score >= tier.close for match in nearest)
    return [Ranked(*match, place < close, tier) for place, match in enumerate(matches)]
