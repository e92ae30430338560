"""Whatever a caller holds a table as, to its cells."""

import os
from collections.abc import Collection
from typing import Any, Protocol, TypeAlias

import pandas as pd

from codir.table_io.files import NamedTable, load
from codir.table_io.json_rows import from_json
from codir.table_io.reading import read_table
from codir.table_io.table import Table
from codir.table_io.text import UNICODE, codec_name
from codir.tabular.columns.extra_rows import warn_of_extra_rows, without_extra_rows
from codir.tabular.models.fitting import TrainingSet
from codir.tabular.models.model import TableModel
from codir.tabular.requests import no_effect


class Readable(Protocol):
    def read(self) -> bytes: ...


Source: TypeAlias = (
    str | os.PathLike[str] | bytes | Readable | list[dict[str, Any]] | pd.DataFrame | NamedTable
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
        """Read any kind of source, less the rows that are no records. `expected` names columns."""
        return without_extra_rows(self._read(source, expected, learned_encoding))

    def read_labelled(self, model: TableModel, source: Source) -> Table:
        """Read labelled rows for `model`, with its column names and its training rows' encoding."""
        return self.read(source, model.header, model.encoding)

    def read_to_predict(self, model: TableModel | TrainingSet, source: Source) -> Table:
        """Read rows for `model` to predict. Every row that is not empty is kept."""
        return warn_of_extra_rows(self._read(source, model.header, model.encoding, model.target))

    def _read(
        self,
        source: Source,
        expected: Collection[str],
        learned_encoding: str | None,
        target: str | None = None,
    ) -> Table:
        name, content = load(source)
        if isinstance(content, bytes):
            encoding = self._encoding or learned_encoding
            table = read_table(content, name, self._sheet, expected, encoding, unwanted=target)
        else:
            table = from_json(content, name)
        self._used |= {table.dialect.kind, table.dialect.encoding}
        return table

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
