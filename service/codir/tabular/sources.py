"""Whatever a caller holds a table as, to its cells."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd

from codir.errors import InvalidInput
from codir.tabular.formats.reading import from_json, read_table
from codir.tabular.formats.table import Table
from codir.tabular.limits import check_bytes


class Readable(Protocol):
    def read(self) -> bytes: ...


@dataclass(frozen=True)
class Member:
    """A member of a JSON body. Unlike a caller's own string, it is never taken for a path."""

    name: str
    rows: Any


Source: TypeAlias = (
    str | os.PathLike[str] | bytes | Readable | list[dict[str, Any]] | pd.DataFrame | Member
)


class Sources:
    """Reads the tables of one call, all under the same options."""

    def __init__(self, sheet: str | None) -> None:
        self._sheet = sheet
        self._read: list[str | None] = []

    def read(self, source: Source, expected: Collection[str] = ()) -> Table:
        """`expected` are column names that the caller will look for."""
        if isinstance(source, pd.DataFrame):
            cells = source.astype(object).where(source.notna(), None).rename(columns=str)
            source = Member("The data frame", cells.to_dict("records"))
        elif isinstance(source, list):
            source = Member("The list", source)
        if isinstance(source, Member):
            table = from_json(source.rows, source.name)
        else:
            table = read_table(*_bytes_and_name(source), self._sheet, expected)
        self._read.append(table.sheet)
        return table

    def idle(self) -> list[str]:
        """A warning for each option that none of the tables had a use for."""
        if self._sheet is not None and not any(self._read):
            return [no_effect("sheet", "only a workbook has sheets")]
        return []


def no_effect(option: str, why: str) -> str:
    return f"`{option}` had no effect: {why}."


def _bytes_and_name(source: str | os.PathLike[str] | bytes | Readable) -> tuple[bytes, str]:
    if isinstance(source, bytes):
        return source, "The table"
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        name = path.name.encode(errors="replace").decode()
        check_bytes(name, path.stat().st_size)
        return path.read_bytes(), name
    if not hasattr(source, "read") or not isinstance(data := source.read(), bytes):
        raise InvalidInput(
            "A table is a path, bytes, a file opened with 'rb', a list of dicts or a data frame, "
            f"not {type(source).__name__}."
        )
    return data, str(getattr(source, "name", "The table")).encode(errors="replace").decode()[-100:]
