"""A filter's matches in an order. The index has the filter, the records the dates."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from codir.errors import InvalidInput
from codir.gallery.collection import Collection
from codir.store.index import filters
from codir.store.records import catalog
from codir.store.records.catalog import Order, Place

ADDED = Order(by_date=False, descending=False)
_LARGEST_STEP = 20_000


def order_of(name: str) -> Order:
    """Return the order that a request's checked `order` names."""
    return Order(by_date=name.endswith("taken_at"), descending=name.startswith("-"))


def cursor_of(place: Place, order: Order) -> str:
    """Return the cursor of the page that starts at a place."""
    taken = "" if place.taken is None else place.taken
    return f"{taken}_{place.number}" if order.by_date else str(place.number)


def place_of(cursor: str, order: Order) -> Place:
    """Parse a cursor that `cursor_of` made for the same order."""
    match = re.fullmatch("(?:(-?[0-9]{1,12})?(_))?([0-9]{1,18})", cursor)
    if match is None or bool(match[2]) != order.by_date:
        raise InvalidInput(
            "The cursor must be the `next` of the page before, as it was given, in the same order."
        )
    return Place(int(match[1]) if match[1] else None, int(match[3]))


def places(
    collection: Collection,
    selection: filters.Filter,
    order: Order,
    first: Place | None,
    wanted: int,
    total: int,
) -> Iterator[Place]:
    """Yield a filter's `total` matches in order, from `first` on.

    The first `wanted` come with the least work.
    """
    if order == ADDED:
        numbers = matching_numbers(collection, selection, first.number if first else 0, wanted)
        yield from (Place(None, number) for number in numbers)
        return
    filtered, step, walked = any(selection.values()), wanted, 0
    if filtered:
        with collection.database.read() as records:
            step = min(_LARGEST_STEP, 2 * wanted * records.tally("image") // max(total, 1) + 1)
    # Going down the dates and asking the index about each stretch soon fills a page, unless the
    # matches are few or lie far down. So once that costs more than sorting them all, do that.
    while not filtered or (walked := walked + step) <= total:
        with collection.database.read() as records:
            stretch = catalog.page(records.db, order, first, step + 1)
        first = stretch.pop() if len(stretch) > step else None
        yield from _matching(collection, selection, stretch) if filtered else stretch
        if first is None:
            return
        step = min(_LARGEST_STEP, 2 * step)
    everything = list(matching_numbers(collection, selection, 0, _LARGEST_STEP))
    with collection.database.read() as records:
        rest = catalog.places(records.db, order, everything)
    start = first and order.rank(first)
    yield from dropwhile(lambda place: order.rank(place) < start, rest) if start else rest


def matching_numbers(
    collection: Collection, selection: filters.Filter, first: int, step: int
) -> Iterator[int]:
    """Yield the matches' numbers from `first` on, rising, asking the index for `step` at a time."""
    while True:
        numbers = collection.index().page(selection, first, step)
        yield from numbers
        if len(numbers) < step:
            return
        first = numbers[-1] + 1


def _matching(
    collection: Collection, selection: filters.Filter, stretch: list[Place]
) -> list[Place]:
    """Return those of these places whose images match the filter."""
    among = filters.only(selection, [place.number for place in stretch])
    found = set(collection.index().page(among, 0, len(stretch) + 1))
    return [place for place in stretch if place.number in found]
