"""Deep pages of a search, without repeats or gaps."""

import math

from codir.store.index import filters
from codir.store.index.filters import Filter
from codir.store.index.interface import SEARCH_WIDTH, Index, Match

FIRST_ROUND = 48
LAST_ROUND = 12_288


def ranked(
    index: Index,
    vector: list[float],
    selection: Filter,
    count: int,
    width: int = SEARCH_WIDTH,
    floor: float = -math.inf,
) -> list[Match]:
    """Return the best `count` points or more, in an order that does not depend on `count`.

    An approximate search finds other points when it is asked for more, and orders tied scores
    freely. So every page runs the same searches: rounds of fixed, growing sizes, each leaving out
    what the earlier ones gave. No further round follows one that ends below the score `floor`.
    """
    ranking: list[Match] = []
    size = FIRST_ROUND
    while len(ranking) < count:
        rest = filters.without(selection, [match.number for match in ranking])
        found = best_first(index.nearest(vector, rest, size, width=width))
        if len(found) < size or size >= LAST_ROUND or found[-1].score < floor:
            return ranking + found
        # A tie at the end may go on past it, so it waits for the next round.
        ranking += [match for match in found if match.score > found[-1].score]
        size *= 4
    return ranking


def best_first(matches: list[Match]) -> list[Match]:
    """Sort by falling score, and ties by order of arrival."""
    return sorted(matches, key=lambda match: (-match.score, match.number))
