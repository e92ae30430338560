"""The collection's versions. All the steps that a collection needs run in one transaction."""

import json
import uuid
from collections import Counter, defaultdict

from sqlalchemy import Connection, insert, select
from sqlalchemy.schema import CreateColumn

from codir.formats import Format
from codir.store import metadata
from codir.store.records import catalog, schema

VERSION = "format version"  # A fact in PostgreSQL. SQLite has `user_version`.


def create(db: Connection) -> None:
    """A new collection, in the newest version."""
    schema.TABLES.create_all(db)
    db.execute(insert(schema.facts).values(name="id", value=uuid.uuid4().hex))


def _to_version_2(db: Connection) -> None:
    for table in (
        schema.marks,
        schema.shown,
        schema.ignored,
        schema.catalog,
        schema.taught,
        schema.copies,
        schema.uncompared,
        schema.rough,
    ):
        table.create(db)
    for name in "root", "companions", "metadata", "raw_hash":
        column = CreateColumn(schema.sources.c[name]).compile(db)
        db.exec_driver_sql(f"ALTER TABLE sources ADD COLUMN {column}")
    schema.raw_files.create(db)
    _catalogue(db)
    db.execute(insert(schema.uncompared).from_select(["number"], select(schema.images.c.number)))


def _catalogue(db: Connection) -> None:
    """Fill the catalog and count the folders, from the columns that version 1 has."""
    images, sources, last, counts = schema.images.c, schema.sources.c, 0, Counter[str]()
    light = select(images.number, images.name, images.exif, images.given).order_by(images.number)
    while page := db.execute(light.where(images.number > last).limit(10_000)).all():
        files, rows = defaultdict(list), []
        ours = sources.number.between(last + 1, last := page[-1].number)
        for file in db.execute(select(sources.number, sources.path, sources.folder).where(ours)):
            files[file.number].append(file)
        for number, name, exif, given in page:
            folders = {"folder": [file.folder for file in files[number]]}
            values = json.loads(exif) | folders | json.loads(given)
            rows.append(catalog.row(number, name, [file.path for file in files[number]], values))
            counts.update(metadata.folders(values))
        db.execute(insert(schema.catalog), rows)
    if tallies := [{"kind": "folder", "name": name, "count": n} for name, n in counts.items()]:
        db.execute(insert(schema.tallies), tallies)


COLLECTION_FORMAT = Format([_to_version_2])
