"""Building blocks for SQL that SQLite and PostgreSQL both run.

A statement that runs for each image or each search is built once, at import: building it takes
SQLAlchemy several times as long as running it.
"""

from functools import cache
from importlib import import_module

from sqlalchemy import ColumnElement, Connection, Executable, Table, bindparam


def equals(column: ColumnElement) -> ColumnElement[bool]:
    """The column has the value of the parameter of its own name."""
    return column == bindparam(column.name)


def among(column: ColumnElement) -> ColumnElement[bool]:
    """The column has one of the values in the parameter `among`."""
    return column.in_(bindparam("among", expanding=True))


def upsert(db: Connection, table: Table, *, adding: bool = False) -> Executable:
    """An insert that overwrites a row with the same key, or with `adding` adds to its values."""
    return _upsert(db.dialect.name, table, adding)


@cache
def _upsert(dialect: str, table: Table, adding: bool) -> Executable:
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    new = {x.name: insert.excluded[x.name] for x in table.columns if not x.primary_key}
    values = {name: table.c[name] + x for name, x in new.items()} if adding else new
    if not values:
        return insert.on_conflict_do_nothing()
    return insert.on_conflict_do_update(index_elements=[*table.primary_key], set_=values)
