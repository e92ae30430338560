"""Choosing stored images by their labels and metadata, and listing them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

from codir.errors import InvalidInput
from codir.gallery import stored_images
from codir.gallery.inputs import Words, check_range, listed
from codir.gallery.results import Listing
from codir.runtime.readout.labels import Labels
from codir.store.collection import Collection
from codir.store.index import filters
from codir.store.index.matching import matches
from codir.store.records.queries import Records
from codir.store.records.record import Record

MAX_LIMIT = 1000


@dataclass(frozen=True)
class Conditions:
    must: list[str]
    exclude: list[str]
    where: list[str]

    @classmethod
    def of(cls, labels: Labels, must: Words, exclude: Words, where: Words) -> Self:
        must, exclude = (
            sorted({labels.names[labels.row(x)] for x in listed(side)}) for side in (must, exclude)
        )
        return cls(must, exclude, listed(where))

    def filter(self, records: Records) -> tuple[filters.Filter, list[str]]:
        return filters.build(self.must, self.exclude, self.where, partial(records.tally, "field"))


def still_matching(
    records: Records, numbers: Iterable[int], selection: filters.Filter
) -> dict[int, Record]:
    """The records of the index's answer, but for those that have changed out of it since."""
    found = records.by_numbers(numbers)
    return {number: record for number, record in found.items() if matches(selection, record)}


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
        found = still_matching(records, numbers[:limit], selection)
        if tallied:
            total = records.tally("label" if conditions.must else "image", *conditions.must)
    return Listing(
        images=[stored_images.image(found[number]) for number in numbers if number in found],
        total=total,
        next=str(numbers[limit]) if len(numbers) > limit else None,
        warnings=warnings,
    )
