"""Whether the collection has any trace of some bytes or of a path, each in one statement.

Nearly every file that is indexed is new, and these spare it a dozen queries that find nothing.
"""

import os

from sqlalchemy import Column, bindparam, exists, or_, select

from codir.store.records.queries import Records
from codir.store.records.schema import excluded_files, images, sources, trash, trashed_files
from codir.store.records.statements import Prepared

_HASHES = images.c.hash, sources.c.raw_hash, trash.c.hash, trashed_files.c.hash
_COLUMNS = {
    "hash": (*_HASHES, excluded_files.c.hash),
    "id": (images.c.id, trash.c.id),
    "path": (sources.c.path, trashed_files.c.path, excluded_files.c.path),
}


def _any_row(**columns: tuple[Column, ...]) -> Prepared:
    """Return the statement that tells whether any column has the parameter of its group's name."""
    rows = (exists().where(x == bindparam(name)) for name, group in columns.items() for x in group)
    return Prepared(select(or_(*rows)))


_OF_BYTES, _OF_FILE = _any_row(hash=_HASHES), _any_row(**_COLUMNS)


def has_seen_bytes(records: Records, hash: str) -> bool:
    """Return whether an image, in the collection or in the trash, has a file with this hash."""
    return bool(_OF_BYTES.scalar(records.db, hash=hash))


def has_seen_file(records: Records, path: str, hash: str, id: str) -> bool:
    """Return whether anything stored, trashed or excluded has a file's path, its hash or its id."""
    return bool(_OF_FILE.scalar(records.db, path=os.fsencode(path), hash=hash, id=id))
