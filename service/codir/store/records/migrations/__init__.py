"""The collection's versions. All the steps that a collection needs run in one transaction.

A step spells out its own tables and never reads `schema.py`, so later changes leave it as it is.
"""

import uuid

from sqlalchemy import Connection, insert

from codir.formats import Format
from codir.store.records import schema
from codir.store.records.migrations import to_version_2, to_version_3

VERSION = "format version"  # A fact in PostgreSQL. SQLite has `user_version`.
COLLECTION_FORMAT = Format([to_version_2.migrate, to_version_3.migrate])


def create(db: Connection, id: str = "") -> None:
    """Create a new collection, in the newest version. Without an `id`, it draws one."""
    schema.TABLES.create_all(db)
    db.execute(insert(schema.facts).values(name="id", value=id or uuid.uuid4().hex))
