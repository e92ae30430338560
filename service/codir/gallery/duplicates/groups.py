"""From pairs of copies to pages of groups."""

import re
from collections import defaultdict
from collections.abc import Iterable

from codir.errors import InvalidInput
from codir.gallery import stored_images
from codir.gallery.results import DuplicateGroup, Duplicates
from codir.store.records import duplicates
from codir.store.records.queries import Records
from codir.store.records.record import Record

MAX_GROUPS = 200
MAX_IN_GROUP = 200


def page(records: Records, limit: int, cursor: str | None) -> Duplicates:
    """The largest groups first. A cursor names a place in that order, so it outlasts deletions."""
    groups = sorted(components(duplicates.pairs(records)), key=_place)
    if cursor:
        if not (found := re.fullmatch("([0-9]{1,18})-([0-9]{1,18})", cursor)):
            raise InvalidInput("The cursor must be the `next` of the page before, as it was given.")
        groups = [x for x in groups if _place(x) >= (-int(found[1]), int(found[2]))]
    listed = []
    for numbers in groups[:limit]:
        copies = sorted(records.by_numbers(numbers[:MAX_IN_GROUP]).values(), key=_best_first)
        listed.append(DuplicateGroup(images=[stored_images.image(x) for x in copies]))
    return Duplicates(
        groups=listed,
        next=f"{len(groups[limit])}-{groups[limit][0]}" if len(groups) > limit else None,
        ready=not duplicates.waiting(records, 1),
    )


def components(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The groups that the pairs link, each in rising order."""
    linked = defaultdict(list)
    for one, other in pairs:
        linked[one].append(other)
        linked[other].append(one)
    groups = []
    while linked:
        first, reached = linked.popitem()
        group = [first]
        while reached:
            if (number := reached.pop()) in linked:
                group.append(number)
                reached += linked.pop(number)
        groups.append(sorted(group))
    return groups


def _place(group: list[int]) -> tuple[int, int]:
    return -len(group), group[0]


def _best_first(record: Record) -> tuple[int, int, int]:
    """Most pixels; among equals the largest file, which has lost least to compression."""
    size = max((source.size for source in record.sources), default=0)
    return -record.content.width * record.content.height, -size, record.number
