"""Whatever a caller holds a table as, to its cells."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd

from codir.errors import InvalidInput
from codir.table_io.json_rows import from_json
from codir.table_io.limits import check_bytes
from codir.table_io.reading import read_table
from codir.table_io.table import Table
from codir.table_io.text import UNICODE, codec_name
from codir.tabular.columns.extra_rows import without_extra_rows
from codir.tabular.models.model import TableModel
from codir.tabular.models.options import no_effect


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


class TableReader:
    """Reads the tables of one call, all under the same options."""

    def __init__(self, sheet: str | None, encoding: str | None) -> None:
        self._sheet, self._encoding = sheet, encoding
        self._codec = encoding and codec_name(encoding)
        self._used: set[str] = set()

    def read(
        self, source: Source, expected: Collection[str] = (), learned_encoding: str | None = None
    ) -> Table:
        """Read any kind of source, less its units and totals. `expected` are column names."""
        if isinstance(source, pd.DataFrame):
            cells = source.astype(object).where(source.notna(), None).rename(columns=str)
            source = Member("The data frame", cells.to_dict("records"))
        elif isinstance(source, list):
            source = Member("The list", source)
        if isinstance(source, Member):
            table = from_json(source.rows, source.name)
        else:
            data, name = _bytes_and_name(source)
            encoding = self._encoding or learned_encoding
            table = read_table(data, name, self._sheet, expected, encoding)
        self._used |= {table.dialect.kind, table.dialect.encoding}
        return without_extra_rows(table)

    def read_for(self, model: TableModel, source: Source) -> Table:
        """Read rows for `model`, with its column names and its training rows' encoding."""
        return self.read(source, model.header, model.encoding)

    def encoding_to_learn(self, training: Table) -> str | None:
        """Return the encoding that a model should remember, since a few rows cannot show it."""
        found = training.dialect.encoding
        return self._encoding or (None if found in UNICODE else found)

    def unused_options(self) -> list[str]:
        """Return a warning for each option that none of the tables had a use for."""
        warnings = []
        if self._sheet is not None and "xlsx" not in self._used:
            warnings.append(no_effect("sheet", "only a workbook has sheets"))
        if self._codec and self._codec not in self._used:
            warnings.append(no_effect("encoding", "the file shows its own"))
        return warnings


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
