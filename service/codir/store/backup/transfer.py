"""A collection from PostgreSQL into a data folder, and back. A backup always holds the folder."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, func, select, tuple_

from codir.store.databases import files
from codir.store.databases.sqlite import SqliteDatabase
from codir.store.records import schema
from codir.store.records.migrations import COLLECTION_FORMAT, VERSION
from codir.store.records.queries import Records

_ROWS = 500


def is_empty(server: Records, folders: Sequence[str]) -> bool:
    """Return whether the server has no image, and no file in any of `folders`."""
    return not server.tally("image") and not any(files.stamps(server.db, x) for x in folders)


def to_folder(server: Records, folder: Path, folders: Sequence[str]) -> None:
    """Copy the server's records, and its files in `folders`, into a new data folder."""
    with closing(SqliteDatabase(folder)) as database, database.write() as records:
        _copy(server.db, records.db)
        records.pop_fact(VERSION)
    for name in folders:
        files.get_folder(server.db, name, folder / name)


def from_folder(folder: Path, server: Records, folders: Sequence[str]) -> None:
    """Replace the server's records with a data folder's, and store the files in `folders`."""
    with closing(SqliteDatabase(folder)) as database, database.read() as records:
        _copy(records.db, server.db)
    server.set_fact(VERSION, str(COLLECTION_FORMAT.version))
    for table in schema.TABLES.sorted_tables:
        if (number := table.autoincrement_column) is not None:  # New rows go on from the last.
            # A trashed image comes back under its number.
            taken = [number, schema.trash.c.number] if table is schema.images else [number]
            last = func.greatest(*(select(func.max(column)).scalar_subquery() for column in taken))
            sequence = func.pg_get_serial_sequence(table.name, number.name)
            server.db.execute(select(func.setval(sequence, last)))
    for name in folders:
        files.put_folder(server.db, name, folder / name)


def _copy(source: Connection, target: Connection) -> None:
    """Copy every table, a page at a time, but for the outbox: the index is built anew."""
    for table in schema.TABLES.sorted_tables:
        target.execute(table.delete())
        if table is schema.outbox:
            continue
        key = [*table.primary_key]
        first = page = select(table).order_by(*key).limit(_ROWS)
        while rows := source.execute(page).mappings().all():
            target.execute(table.insert(), [dict(row) for row in rows])
            page = first.where(tuple_(*key) > tuple_(*(rows[-1][x.name] for x in key)))
