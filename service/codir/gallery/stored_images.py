"""Stored images: finding one by its id, writing one, and showing one to the caller."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from codir.errors import InvalidInput, NotFound
from codir.gallery import identity
from codir.gallery.analysis import Reading
from codir.gallery.inputs import ImageLike, name_of
from codir.gallery.results import Hit, Label, Outcome, StoredImage
from codir.method.factors import Factors
from codir.runtime.model import Encoding
from codir.store.metadata import Value, printable
from codir.store.records import examples
from codir.store.records.queries import Records
from codir.store.records.record import Record

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")


def check_id(id: str) -> None:
    if not _ID.fullmatch(id):
        raise InvalidInput(
            f"{id!r:.140} cannot be an id. Use 1 to 128 of A-Z, a-z, 0-9, '.', '_' and '-', "
            "starting with a letter or digit."
        )


def find(records: Records, id: str) -> Record:
    record = records.by_id(printable(id))
    if record is None:
        raise NotFound(f"No image has the id {id!r:.140}. GET /images lists the stored ones.")
    return record


def add(
    records: Records,
    given: ImageLike,
    reading: Reading | InvalidInput,
    metadata: dict[str, Value | None],
) -> Outcome:
    """Store an image under its hash, or merge the metadata into the one that is there."""
    if isinstance(reading, InvalidInput):
        return Outcome(name=name_of(given), status="failed", error=str(reading))
    old = records.by_id(reading.id)
    new = _for_upload(records, old, reading) or Record(reading.id, reading.name, reading.content)
    try:
        new = replace(new, content=reading.content, uploaded=True).patched(metadata)
    except InvalidInput as error:
        return Outcome(name=reading.name, status="failed", error=str(error))
    # Compared as JSON, because to Python True equals 1.
    said = [json.dumps([x.given, x.content.exif], sort_keys=True) for x in (old or new, new)]
    same = old is not None and old.content.hash == new.content.hash and said[0] == said[1]
    if not (old and same and old.uploaded):
        new = records.save(new, reading.preview)
    status: Any = "unchanged" if same else "updated" if old else "added"
    return Outcome(name=reading.name, id=new.id, status=status, labels=_labels(new))


def put(
    records: Records, id: str, reading: Reading, metadata: dict[str, Value | None] | None
) -> Record:
    """Store an image under the caller's id. Metadata, if there is any, replaces the old."""
    record = _for_upload(records, records.by_id(id), reading)
    record = record or Record(id, reading.name, reading.content)
    record = replace(record, name=reading.name, content=reading.content, uploaded=True)
    if metadata is not None:
        record = replace(record, given={}).patched(metadata)
    return records.save(record, reading.preview)


def _for_upload(records: Records, old: Record | None, reading: Reading) -> Record | None:
    """Return what an upload keeps of the record under its id.

    Metadata belongs to the id, marks to the picture, and files to the very bytes.
    """
    if old is None or old.content.hash == reading.content.hash:
        return old
    times = old.content.taken_at, reading.content.taken_at
    if old.marks and not identity.same_picture(records.preview(old), reading.preview, times):
        examples.retire(records, old)
        old = replace(old, marks={})
    return replace(old, sources=())


def encoding(record: Record) -> Encoding:
    return Encoding(Factors.from_bytes(record.content.analysis.factors), embedding(record), None)


def embedding(record: Record) -> np.ndarray | None:
    packed = record.content.analysis.embedding
    return np.frombuffer(packed, "<f2") if packed else None


def image(record: Record) -> StoredImage:
    return StoredImage(**_fields(record))


def hit(record: Record, score: float) -> Hit:
    return Hit(**_fields(record), score=score)


def _fields(record: Record) -> dict[str, Any]:
    return {
        "id": record.id,
        "name": record.name,
        "labels": _labels(record),
        "marks": record.marks,
        "metadata": record.metadata,
        "sources": [printable(source.path) for source in record.sources],
        "width": record.content.width,
        "height": record.content.height,
        "preview_url": f"/images/{record.id}/preview",
    }


def _labels(record: Record) -> list[Label]:
    return [Label(label=label, score=score) for label, score in record.labels.items()]
