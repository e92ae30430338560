"""The table models of a running service. `Tables` describes the methods and their options."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import httpx

from codir.client.connection import Connection, R, segment
from codir.errors import InvalidInput
from codir.store.metadata import printable
from codir.tabular import requests
from codir.tabular.results import Evaluation, Inspection, Predictions, TableCard, TableCards

if TYPE_CHECKING:
    from codir.tabular.sources import Source


class RemoteTables:
    def __init__(self, connection: Connection) -> None:
        self._http = connection

    def inspect(self, table: "Source", **options: Any) -> Inspection:
        query = requests.InspectRequest.from_arguments({}, **options)
        return self._upload(Inspection, "POST", "/tabular/inspect", query, table)

    def fit(self, name: str, table: "Source", target: str | None, **options: Any) -> TableCard:
        query = requests.FitRequest.from_arguments(locals(), **options)
        return self._upload(TableCard, "PUT", _path(name), query, table)

    def add_rows(
        self, name: str, table: "Source", target: str | None = None, **options: Any
    ) -> TableCard:
        query = requests.AddRowsRequest.from_arguments(locals(), **options)
        return self._upload(TableCard, "POST", f"{_path(name)}/rows", query, table)

    def predict(
        self,
        rows: "Source",
        model: str | None = None,
        *,
        train: "Source | None" = None,
        positive: str | int | None = None,
        **options: Any,
    ) -> "RemoteAnswers":
        positive = None if positive is None else str(positive)
        query = requests.PredictRequest.from_arguments(locals(), **options)
        files = {"rows": _table_file(rows)} | (
            {} if train is None else {"train": _table_file(train)}
        )
        ask = partial(self._http.send, "POST", "/tabular/ifl-predict", query, files=files)
        return RemoteAnswers(ask)

    def evaluate(self, table: "Source", model: str | None = None, **options: Any) -> Evaluation:
        query = requests.EvaluateRequest.from_arguments(locals(), **options)
        return self._upload(Evaluation, "POST", "/tabular/evaluate", query, table)

    def card(self, name: str) -> TableCard:
        return self._http.fetch(TableCard, "GET", _path(name))

    def cards(self) -> TableCards:
        return self._http.fetch(TableCards, "GET", "/tabular/models")

    def delete(self, name: str) -> None:
        self._http.send("DELETE", _path(name))

    def _upload(self, result: type[R], method: str, path: str, query: Any, table: "Source") -> R:
        return self._http.fetch(result, method, path, query, files={"file": _table_file(table)})


class PredictedFile(NamedTuple):
    data: bytes
    media_type: str
    suffix: str


class RemoteAnswers:
    """Predictions from a service. `csv` and `file` each ask it again, for that form."""

    def __init__(self, ask: Callable[..., httpx.Response]) -> None:
        self._ask, self._json = ask, ask().content
        found = Predictions.model_validate_json(self._json)
        self.predictions, self.warnings = found.predictions, found.warnings

    def json(self) -> bytes:
        return self._json

    def csv(self) -> str:
        return self._ask(headers={"Accept": "text/csv"}).content.decode()

    def file(self) -> PredictedFile:
        answer = self._ask(params={"format": "same"})
        suffix = answer.headers["Content-Disposition"].rpartition(".")[2].rstrip('"')
        return PredictedFile(answer.content, answer.headers["Content-Type"], suffix)


def _path(name: str) -> str:
    return f"/tabular/models/{segment(name, InvalidInput)}"


def _table_file(table: Any) -> tuple[str, bytes]:
    """Return a table's name and bytes. Rows in memory are written as JSON."""
    if isinstance(table, bytes):
        return "The table", table
    if isinstance(table, str | os.PathLike):
        return printable(Path(table).name), Path(table).read_bytes()
    if isinstance(table, list):
        return "The list", json.dumps(table, default=str).encode()
    if hasattr(table, "columns") and hasattr(table, "notna"):  # Known without importing pandas.
        cells = table.astype(object).where(table.notna(), None).rename(columns=str)
        return "The data frame", json.dumps(cells.to_dict("records"), default=str).encode()
    if hasattr(table, "read") and isinstance(data := table.read(), bytes):
        return printable(str(getattr(table, "name", "The table")))[-100:], data
    raise InvalidInput(
        "A table is a path, bytes, a file opened with 'rb', a list of dicts or a data frame, "
        f"not {type(table).__name__}."
    )
