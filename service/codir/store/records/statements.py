"""Building blocks for SQL that SQLite and PostgreSQL both run.

A statement that runs for each image or each search is built once, at import: building it takes
SQLAlchemy several times as long as running it.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam


def equals(column: ColumnElement) -> ColumnElement[bool]:
    """Return the condition that a column equals the parameter of its own name."""
    return column == bindparam(column.name)


def among(column: ColumnElement) -> ColumnElement[bool]:
    """Return the condition that a column has one of the values in the parameter `among`."""
    return column.in_(bindparam("among", expanding=True))


class Prepared:
    """A statement that is compiled once for each database, and then run by its driver.

    Storing 20,000 records in SQLite takes twice the CPU time with SQLAlchemy's own `execute`.
    Values are passed as they are, so it takes no list and gives plain tuples.
    """

    def __init__(self, statement: Any, columns: list[str] | None = None) -> None:
        """Take a statement, and for an insert the `columns` that it sets, if not all."""
        self._statement, self._columns = statement, columns
        self._compiled: dict[str, Any] = {}

    def rows(self, db: Connection, **values: object) -> list[Any]:
        """Run the statement, and return its rows as tuples."""
        cursor, sql, [parameters] = self._bound(db, [values])
        return cursor.execute(sql, parameters).fetchall()

    def scalar(self, db: Connection, **values: object) -> Any:
        """Run the statement, and return the first value of its first row, or None."""
        return next((row[0] for row in self.rows(db, **values)), None)

    def for_each(self, db: Connection, rows: Iterable[Mapping[str, object]]) -> None:
        """Run the statement once for each row of values."""
        cursor, sql, parameters = self._bound(db, rows)
        cursor.executemany(sql, parameters)

    def _bound(self, db: Connection, rows: Iterable[Mapping[str, object]]) -> tuple[Any, str, Any]:
        """Return a cursor, the SQL for this database, and the rows as its driver takes them."""
        if (name := db.dialect.name) not in self._compiled:
            compiled = self._statement.compile(dialect=db.dialect, column_keys=self._columns)
            fixed = {k: x.value for x, k in compiled.bind_names.items() if not x.required}
            self._compiled[name] = str(compiled), compiled.positiontup, fixed
        sql, order, fixed = self._compiled[name]
        rows = [fixed | row for row in rows] if fixed else rows
        parameters = [[row[key] for key in order] for row in rows] if order else list(rows)
        return db.connection.cursor(), sql, parameters


def upsert(
    db: Connection, table: Table, rows: Iterable[Mapping[str, object]], *, adding: bool = False
) -> None:
    """Insert whole rows. One whose key is there overwrites its values, or adds to them."""
    _upsert(db.dialect.name, table, adding).for_each(db, rows)


@cache
def _upsert(dialect: str, table: Table, adding: bool) -> Prepared:
    """Return a table's INSERT ON CONFLICT statement in a database's dialect."""
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table).inline()
    new = {x.name: insert.excluded[x.name] for x in table.columns if not x.primary_key}
    values = {name: table.c[name] + x for name, x in new.items()} if adding else new
    if not values:
        return Prepared(insert.on_conflict_do_nothing())
    return Prepared(insert.on_conflict_do_update(index_elements=[*table.primary_key], set_=values))
