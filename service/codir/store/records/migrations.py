"""The collection's versions. All the steps that a collection needs run in one transaction."""

import uuid

from sqlalchemy import Connection, insert

from codir.formats import Format
from codir.store.records import schema


def create(db: Connection) -> None:
    """A new collection, in the newest version."""
    schema.TABLES.create_all(db)
    db.execute(insert(schema.facts).values(name="id", value=uuid.uuid4().hex))


def _to_version_2(db: Connection) -> None:
    for table in (
        schema.marks,
        schema.shown,
    ):
        table.create(db)


COLLECTION_FORMAT = Format([_to_version_2])
