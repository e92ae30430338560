"""Changing or removing every image of a selection, a batch to a transaction."""

import json
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from codir.errors import InvalidInput
from codir.gallery import ordering, stored_images
from codir.gallery.analysis import BATCH_SIZE
from codir.gallery.inputs import Words, listed
from codir.gallery.results import Changes
from codir.gallery.selection import Conditions, Selection, check_for_write, still_matching
from codir.store.collection import Collection
from codir.store.index import filters
from codir.store.metadata import Value, checked
from codir.store.records import sources
from codir.store.records.queries import Records
from codir.store.records.record import Record


def choose(
    collection: Collection,
    parse: Callable[..., Conditions],
    given: Mapping[str, Any],
    id: Words,
    everything: bool,
) -> Selection:
    """Return the images that a bulk write applies to. `parse` reads the `given` filters."""
    ids = listed(id)
    # An iterator would be used up by the check, and then select every image.
    given = {key: x if key == "name" else listed(x) for key, x in given.items()}
    with collection.database.read() as records:
        check_for_write(records, id=ids, **given)
    conditions = parse(**given)
    if not (conditions or ids or everything):
        raise InvalidInput("Choose the images by filters or by id, or say `all` for every one.")
    selection = Selection.of(collection, conditions)
    if not ids:
        return selection
    with collection.database.read() as records:
        numbers = [stored_images.find(records, id).number for id in ids]
    return Selection(filters.only(selection.filter, numbers), len(numbers), [])


def update(
    collection: Collection, selection: Selection, metadata: Any, append: Mapping[str, Any]
) -> Changes:
    patch, additions = checked(metadata), checked(append)
    matched = changed = 0
    for numbers in _batches(collection, selection):
        with collection.write() as records:
            for record in still_matching(records, numbers, selection.filter).values():
                held = record.metadata | patch
                longer = {key: _joined(held.get(key), more) for key, more in additions.items()}
                matched, changed = matched + 1, changed + change(records, record, patch | longer)
    return Changes(matched=matched, changed=changed)


def delete(collection: Collection, selection: Selection, ignore: bool) -> int:
    count = 0
    for numbers in _batches(collection, selection):
        with collection.write() as records:
            for record in still_matching(records, numbers, selection.filter).values():
                remove(records, record, ignore)
                count += 1
    return count


def remove(records: Records, record: Record, ignore: bool) -> None:
    if ignore:
        sources.ignore(records, record)
    records.delete(record)


def change(records: Records, record: Record, patch: dict[str, Value | None]) -> bool:
    try:
        new = record.patched(patch)
    except InvalidInput as error:
        raise type(error)(f"Stopped at the image {record.id}. {error}") from None
    # Compared as JSON, because to Python True equals 1.
    if json.dumps(new.given) != json.dumps(record.given):
        records.save(new)
    return json.dumps(new.metadata) != json.dumps(record.metadata)


def _batches(collection: Collection, selection: Selection) -> Iterator[list[int]]:
    places = selection.places(collection, ordering.ADDED, None, BATCH_SIZE)
    while batch := [place.number for place in islice(places, BATCH_SIZE)]:
        yield batch


def _joined(*values: Value | None) -> Value:
    lists = (x if isinstance(x, list) else [x] for x in values if x is not None)
    return list(dict.fromkeys(item for items in lists for item in items))
