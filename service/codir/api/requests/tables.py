"""What the table routes take: parameters, bodies, and how the spec describes them."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from fastapi import Depends, Path, Query, Request

from codir.api.pools import Pool, run
from codir.api.requests.body import Body
from codir.errors import InvalidInput
from codir.settings import Settings
from codir.tabular import results

if TYPE_CHECKING:
    from codir.tabular.sources import Source
    from codir.tabular.tables import Tables

T = TypeVar("T")

Name = Annotated[
    str,
    Path(
        description="1 to 128 of `A-Za-z0-9._-`, starting with a letter or digit.",
        openapi_examples={"fruit": {"value": "fruit"}},
    ),
]
Target = Annotated[
    str, Query(description="The column to predict.", openapi_examples={"fruit": {"value": "fruit"}})
]
Method = Annotated[
    results.Method, Query(description="`blend` is the more accurate; `paper` is as published.")
]
KeepLabel = Annotated[
    list[str],
    Query(default_factory=list, description="Labels that are no missing values, such as `NA`."),
]


async def _reading(
    sheet: Annotated[str | None, Query(description="A workbook's sheet.")] = None,
    encoding: Annotated[
        str | None, Query(description="Of a text file that is not Unicode, such as `windows-1250`.")
    ] = None,
) -> dict[str, Any]:
    return {"sheet": sheet, "encoding": encoding}


async def _fitting(
    ignore: Annotated[list[str], Query(default_factory=list, description="Columns to leave out.")],
    keep_label: KeepLabel,
    task: Annotated[
        results.Task | None, Query(description="Default: regression for a continuous target.")
    ] = None,
    group: Annotated[
        str | None, Query(description="A column: its groups are held out whole for the scores.")
    ] = None,
    time: Annotated[
        str | None, Query(description="A column: its latest rows are held out for the scores.")
    ] = None,
) -> dict[str, Any]:
    return {"ignore": ignore, "keep_label": keep_label, "task": task, "group": group, "time": time}


# Options that several routes share, named as `Tables` takes them.
Reading = Annotated[dict[str, Any], Depends(_reading)]
Fitting = Annotated[dict[str, Any], Depends(_fitting)]

_FILE = {
    "type": "string",
    "format": "binary",
    "description": "CSV, TSV, XLSX, Parquet, JSON or JSON Lines.",
}
_CELL = {"type": ["string", "number", "boolean", "null"]}
_ROWS = {"type": "array", "minItems": 1, "items": {"type": "object", "additionalProperties": _CELL}}


def _fruit(*rows: tuple[int, str, str]) -> list[dict[str, object]]:
    return [dict(zip(("grams", "colour", "fruit"), row, strict=True)) for row in rows]


TRAIN_EXAMPLE = _fruit(
    *((grams, colour, "apple") for grams in (150, 170, 185) for colour in ("red", "green")),
    *((grams, colour, "lime") for grams in (45, 60, 70) for colour in ("green", "yellow")),
)
MORE_EXAMPLE = _fruit(*((grams, "red", "cherry") for grams in (5, 6, 7, 8, 9)))
ROWS_EXAMPLE = [{"grams": 160, "colour": "red"}, {"grams": 55, "colour": "green"}]


def body(example: dict[str, Any], *files: str) -> dict[str, Any]:
    """The spec's body: JSON with the members of `example`, or `files`. The first is required."""

    def schema(names: Collection[str], each: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": dict.fromkeys(names, each),
            "required": list(names)[:1],
            "additionalProperties": False,
        }

    content = {
        # First, so that /docs opens on an empty form, and sends no example unasked.
        "multipart/form-data": {"schema": schema(files, _FILE)},
        "application/json": {"schema": schema(example, _ROWS), "example": example},
    }
    return {"requestBody": {"required": True, "content": content}}


class Sent:
    """The tables of one request: multipart files, members of a JSON object, or the whole body."""

    def __init__(self, body: Body, *members: str) -> None:
        from codir.tabular.formats.json_rows import NEXT_LINE, parse_json

        self._body = body
        self._json: dict[str, Any] | None = None
        if body.raw and body.raw.read(1000).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            if re.search(NEXT_LINE.encode(), data := body.raw.read()):
                return  # JSON Lines, and so a table
            self._json = parse_json(data, "The body")
            for member in set(self._json or ()) - set(members):
                raise InvalidInput(
                    f"Unknown member {member!r} in the body, which takes {' and '.join(members)}. "
                    "Options such as `target` and `model` go in the query."
                )

    def optional(self, field: str) -> "Source | None":
        has = field in self._json if self._json is not None else self._body.files(field)
        return self.table(field) if has else None

    def table(self, field: str = "file") -> "Source":
        from codir.tabular.sources import Member

        member = "rows" if field == "file" else field
        if self._json is not None and member in self._json:
            return Member(f"`{member}`", self._json[member])
        whole = self._body.raw if self._json is None else None
        parts = [whole] if whole else self._body.files(field)
        if len(parts) != 1:
            raise InvalidInput(
                f"Send one table as the multipart file `{field}`, or as the JSON member "
                f"`{member}`. {len(parts) or 'None'} came."
            )
        return replace(parts[0], name=parts[0].name or ("The body" if whole else f"`{field}`"))


async def call(request: Request, pool: Pool, work: Callable[["Tables"], T]) -> T:
    """Do `work` in a thread of `pool`.

    pandas, scikit-learn and LightGBM are imported there by the first request that needs them, so a
    service that only sees photos never loads them.
    """
    return await run(request, pool, lambda: work(_tables(request.app.state.settings)))


@cache
def _tables(settings: Settings) -> "Tables":
    from codir.tabular.tables import Tables

    url = settings.database_url
    return Tables(settings.data_dir, database_url=url.get_secret_value() if url else None)
