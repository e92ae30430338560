"""A table as callers pass it, and a file as they get it back. This loads no table library."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from codir.errors import InvalidInput
from codir.table_io.limits import check_bytes


@dataclass(frozen=True)
class File:
    data: bytes = field(repr=False)
    media_type: str
    suffix: str


class NamedTable(NamedTuple):
    """A file's bytes or parsed JSON. A string in it is never taken for a path."""

    name: str
    content: Any


def load(table: Any) -> NamedTable:
    """Return the content of a path, bytes, an open file, a list of dicts or a data frame."""
    if isinstance(table, NamedTable):
        return table
    if isinstance(table, bytes | list):
        return NamedTable("The list" if isinstance(table, list) else "The table", table)
    if isinstance(table, str | os.PathLike):
        name = Path(table).name.encode(errors="replace").decode()
        check_bytes(name, Path(table).stat().st_size)
        return NamedTable(name, Path(table).read_bytes())
    if hasattr(table, "columns") and hasattr(table, "notna"):
        cells = table.astype(object).where(table.notna(), None).rename(columns=str)
        return NamedTable("The data frame", cells.to_dict("records"))
    if hasattr(table, "read") and isinstance(data := table.read(), bytes):
        name = str(getattr(table, "name", "The table"))
        return NamedTable(name.encode(errors="replace").decode()[-100:], data)
    raise InvalidInput(
        "A table is a path, bytes, a file opened with 'rb', a list of dicts or a data frame, "
        f"not {type(table).__name__}."
    )
