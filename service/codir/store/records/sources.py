"""Indexed files, and the files that the user has had left out."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select

from codir.store.records.queries import IMAGES, Records
from codir.store.records.record import Record, Source
from codir.store.records.schema import ignored, sources
from codir.store.records.statements import Prepared, equals, upsert

_BY_RAW_HASH = IMAGES.join(sources).where(equals(sources.c.raw_hash))
_STATUS = Prepared(select(sources.c.size, sources.c.mtime_ns).where(equals(sources.c.path)))
_IGNORED = select(ignored).where(equals(ignored.c.id)).order_by(ignored.c.path)
_IGNORED_HASH = select(ignored).where(equals(ignored.c.hash)).limit(1)


@dataclass(frozen=True)
class Ignored:
    """An image that was removed, with the path and the root of each of its files."""

    id: str
    name: str
    roots: dict[str, str]


def under(records: Records, folder: Path) -> dict[str, Source]:
    """Every indexed file in a tree, by path, without its metadata."""
    columns = "path", "size", "mtime_ns", "folder", "root", "companions"
    files = select(*(sources.c[name] for name in columns)).where(_within(sources, folder))
    found = (Source(os.fsdecode(path), *rest) for path, *rest in records.db.execute(files))
    return {source.path: source for source in found}


def holds(records: Records, file: Source) -> bool:
    """Whether the file is indexed, with the size and time that it has now."""
    return _STATUS.rows(records.db, path=os.fsencode(file.path)) == [(file.size, file.mtime_ns)]


def paths(records: Records) -> Iterator[tuple[str, int]]:
    """Every indexed file, with its image's number."""
    rows = records.db.execute(select(sources.c.path, sources.c.number))
    return ((os.fsdecode(path), number) for path, number in rows)


def by_raw_hash(records: Records, hash: str) -> Record | None:
    return next(iter(records.select(_BY_RAW_HASH, raw_hash=hash)), None)


def ignore(records: Records, record: Record) -> None:
    """Keep its files out of later runs, and what the user said of it for the day it returns."""
    said = json.dumps({"given": record.given, "marks": record.marks})
    for source in record.sources:
        row = {"path": os.fsencode(source.path), "root": source.root, "said": said}
        row |= {"id": record.id, "name": record.name, "hash": record.hash_of(source)}
        upsert(records.db, ignored, [row])


def ignored_under(records: Records, folder: Path) -> set[str]:
    files = select(ignored.c.path).where(_within(ignored, folder))
    return set(map(os.fsdecode, records.db.scalars(files)))


def ignore_as_its_copy(records: Records, source: Source, hash: str) -> bool:
    """Whether these bytes are those of an ignored file. If so, this file is ignored too."""
    if known := records.db.execute(_IGNORED_HASH, {"hash": hash}).mappings().first():
        row = {**known, "path": os.fsencode(source.path), "root": source.root}
        upsert(records.db, ignored, [row])
    return known is not None


def ignored_with(records: Records, hash: str) -> list[str]:
    paths = select(ignored.c.path).where(ignored.c.hash == hash)
    return [*map(os.fsdecode, records.db.scalars(paths))]


def free(records: Records, path: str) -> None:
    """Whatever lies at this path is indexed again."""
    records.db.execute(delete(ignored).where(ignored.c.path == os.fsencode(path)))


def ignored_page(records: Records, first: str, limit: int) -> tuple[list[Ignored], int]:
    """Those from the id `first` on, and how many there are in all."""
    ids = select(ignored.c.id).where(ignored.c.id >= first).distinct().order_by(ignored.c.id)
    found = [_ignored(records, id) for id in records.db.scalars(ids.limit(limit)).all()]
    total = records.db.scalar(select(func.count(ignored.c.id.distinct())))
    return [image for image, _ in filter(None, found)], total or 0


def readmit(records: Records, id: str) -> Ignored | None:
    if (found := _ignored(records, id)) is None:
        return None
    image, said = found
    records.db.execute(delete(ignored).where(ignored.c.id == id))
    # It may come back under another name, or edited under its own.
    keys = [_returning(key) for key in (id, *image.roots)]
    for key in keys:
        records.set_fact(key, json.dumps([keys, json.loads(said)]))
    return image


def with_what_was_said(records: Records, record: Record, path: str) -> Record:
    """As the user had left it, if the file is one that was ignored and has been let back in."""
    if not (kept := records.fact(_returning(record.id)) or records.fact(_returning(path))):
        return record
    keys, said = json.loads(kept)
    for key in keys:
        records.pop_fact(key)
    return record.inheriting(replace(record, **said))


def _returning(id_or_path: str) -> str:
    return f"returning {id_or_path!a}"


def _ignored(records: Records, id: str) -> tuple[Ignored, str] | None:
    if not (rows := records.db.execute(_IGNORED, {"id": id}).all()):
        return None
    return Ignored(id, rows[0].name, {os.fsdecode(x.path): x.root for x in rows}), rows[0].said


def _within(table: Any, folder: Path) -> ColumnElement[bool]:
    prefix = os.fsencode(str(folder).rstrip(os.sep) + os.sep)
    return (table.c.path >= prefix) & (table.c.path < prefix[:-1] + bytes([prefix[-1] + 1]))
