"""Storing uploads, and changing one image's metadata and marks."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from codir.errors import InvalidInput
from codir.gallery import identity, stored_images
from codir.gallery.analysis import Reading
from codir.gallery.collection import Collection
from codir.gallery.inputs import ImageLike, each, name_of
from codir.gallery.labels import teaching
from codir.gallery.labels.learning import LEARN
from codir.gallery.requests import ImagePatch
from codir.gallery.results import Outcome, Outcomes, StoredImage
from codir.store.metadata import Value, checked
from codir.store.records import examples
from codir.store.records.queries import Records
from codir.store.records.record import Record

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")


def add(
    collection: Collection,
    images: ImageLike | Iterable[ImageLike],
    metadata: Mapping[str, Any] | None,
) -> Outcomes:
    """Store images under their hashes, a batch to a transaction. A bad one fails alone."""
    patch, analyser, outcomes = (
        checked({} if metadata is None else metadata),
        collection.analyser,
        [],
    )
    for batch in analyser.batches(analyser.read, each(images)):
        with collection.write() as records:
            for image, reading in batch:
                try:
                    if isinstance(reading, InvalidInput):
                        raise reading
                    outcomes.append(_add_one(records, reading, patch))
                except InvalidInput as error:
                    outcomes.append(Outcome(name=name_of(image), status="failed", error=str(error)))
    return Outcomes(results=outcomes)


def put(
    collection: Collection, id: str, image: ImageLike, metadata: Mapping[str, Any] | None
) -> StoredImage:
    """Store an image under the caller's id. Metadata, if there is any, replaces the old."""
    if not _ID.fullmatch(id):
        raise InvalidInput(
            f"{id!r:.140} cannot be an id. Use 1 to 128 of A-Z, a-z, 0-9, '.', '_' and '-', "
            "starting with a letter or digit."
        )
    patch = None if metadata is None else checked(metadata)
    reading = collection.analyser.read(image)
    with collection.write() as records:
        record = replace(_uploaded(records, id, records.by_id(id), reading), name=reading.name)
        if patch is not None:
            record = replace(record, user_metadata={}).patched(patch)
        return stored_images.image(records.save(record, reading.preview))


def patch(collection: Collection, id: str, request: ImagePatch) -> StoredImage:
    """Change an image's marks and metadata in one transaction."""
    with collection.write() as records:
        record = stored_images.find(records, id)
        if request.labels:
            taxonomy = collection.taxonomies.current(records)
            record = teaching.mark(records, taxonomy, record, request.labels)
        changes = dict.fromkeys(record.metadata) if request.metadata is None else request.metadata
        if changes:
            record = records.save(record.patched(changes))
    if request.labels:
        collection.runner.wake(collection, LEARN)
    return stored_images.image(record)


def _add_one(records: Records, reading: Reading, patch: dict[str, Value | None]) -> Outcome:
    """Store an image under its hash, or merge the metadata into the one that is there."""
    old = records.by_id(reading.id)
    new = _uploaded(records, reading.id, old, reading).patched(patch)
    is_same = old is not None and _comparable(old) == _comparable(new)
    if not (old and is_same and old.uploaded):
        new = records.save(new, reading.preview)
    return Outcome(
        name=reading.name,
        id=new.id,
        status="unchanged" if is_same else "updated" if old else "added",
        labels=stored_images.labels(new),
    )


def _uploaded(records: Records, id: str, old: Record | None, reading: Reading) -> Record:
    """Return the record for an upload, with what it keeps of the `old` one under its id.

    Metadata belongs to the id, marks to the picture, and files to the very bytes.
    """
    if old is None:
        return Record(id, reading.name, reading.content, uploaded=True)
    new = replace(old, content=reading.content, uploaded=True)
    if old.content.hash == reading.content.hash:
        return new
    times = old.content.taken_at, reading.content.taken_at
    if old.marks and not identity.same_picture(records.preview(old), reading.preview, times):
        examples.retire(records, old)
        new = replace(new, marks={})
    return replace(new, sources=())


def _comparable(record: Record) -> str:
    """Return what an upload can change, as JSON, because to Python True equals 1."""
    return json.dumps(
        [record.content.hash, record.user_metadata, record.content.exif], sort_keys=True
    )
