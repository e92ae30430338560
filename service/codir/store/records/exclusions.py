"""Pictures that the user has had kept out, and the files in which they have been seen."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Select, delete, func, select, update

from codir.store.records.queries import Records
from codir.store.records.record import Source
from codir.store.records.rows import outside_file_row, outside_source_of
from codir.store.records.schema import excluded_files, exclusions
from codir.store.records.sources import within
from codir.store.records.statements import equals, upsert

_BY_HASH = select(excluded_files.c.id).where(equals(excluded_files.c.hash))
_BY_PATH = select(excluded_files.c.id).where(equals(excluded_files.c.path))


@dataclass(frozen=True, eq=False)
class Exclusion:
    """A picture that is kept out, under the id of the image that it was."""

    id: str
    name: str
    preview: bytes  # Empty for one that release 0.2 ignored, until its file is next read.
    taken_at: str | None
    files: Mapping[Source, str]  # Each with the hash of its bytes.
    deletion: str | None = None


def save(records: Records, exclusion: Exclusion) -> None:
    """Store an exclusion, in place of any of the same id."""
    columns = "id", "name", "preview", "taken_at", "deletion"
    row = {name: getattr(exclusion, name) for name in columns} | {"fingerprint": None}
    remove(records, exclusion.id)
    upsert(records.db, exclusions, [row])
    files = [outside_file_row(exclusion.id, *file) for file in exclusion.files.items()]
    upsert(records.db, excluded_files, files)


def remove(records: Records, id: str) -> None:
    records.db.execute(delete(exclusions).where(exclusions.c.id == id))


def rename(records: Records, id: str, new_id: str) -> None:
    records.db.execute(update(exclusions).where(exclusions.c.id == id).values(id=new_id))


def by_id(records: Records, id: str) -> Exclusion | None:
    row = records.db.execute(select(exclusions).where(exclusions.c.id == id)).first()
    if row is None:
        return None
    own = select(excluded_files).where(excluded_files.c.id == id).order_by(excluded_files.c.path)
    files = {outside_source_of(file): file.hash for file in records.db.execute(own)}
    return Exclusion(row.id, row.name, row.preview, row.taken_at, files, row.deletion)


def by_hash(records: Records, hash: str) -> Exclusion | None:
    return next(iter(_select(records, _BY_HASH, hash=hash)), None)


def by_path(records: Records, path: str) -> list[Exclusion]:
    """Return the exclusions that have been seen at this path."""
    return _select(records, _BY_PATH, path=os.fsencode(path))


def page(records: Records, first: str, limit: int) -> list[Exclusion]:
    """Return exclusions in the order of their ids, from `first` on."""
    later = select(exclusions.c.id).where(exclusions.c.id >= first)
    return _select(records, later.order_by(exclusions.c.id).limit(limit))


def count(records: Records) -> int:
    return records.db.scalar(select(func.count()).select_from(exclusions)) or 0


def ids_of_deletion(records: Records, deletion: str) -> list[str]:
    return [*records.db.scalars(select(exclusions.c.id).where(exclusions.c.deletion == deletion))]


def files_under(records: Records, folder: Path) -> set[Source]:
    """Return the excluded files in a tree, each as it was when it was last read."""
    files = select(excluded_files).where(within(excluded_files, folder))
    return set(map(outside_source_of, records.db.execute(files)))


def _select(records: Records, ids: Select[str], **values: object) -> list[Exclusion]:
    found = [by_id(records, id) for id in records.db.scalars(ids, values).all()]
    return [exclusion for exclusion in found if exclusion]
