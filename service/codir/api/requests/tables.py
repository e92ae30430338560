"""What the table routes take: a model's name, and tables as files or as JSON."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from fastapi import Depends, Path, Request

from codir.api.pools import Pool, run
from codir.api.requests.body import FILE, Body, FileForm
from codir.api.requests.collection import collection_of
from codir.errors import InvalidInput
from codir.settings import Settings
from codir.store.collection_ref import CollectionRef
from codir.table_io.files import NamedTable

if TYPE_CHECKING:
    from codir.tabular.sources import Source
    from codir.tabular.tables import Tables

T = TypeVar("T")

ModelName = Annotated[
    str,
    Path(
        description="1 to 128 of `A-Za-z0-9._-` and inner spaces, starting with a letter or digit.",
        examples=["fruit"],
    ),
]

_FILE = FILE | {"description": "CSV, TSV, XLSX, Parquet, JSON or JSON Lines."}
_CELL = {"type": ["string", "number", "boolean", "null"]}
_ROWS = {"type": "array", "minItems": 1, "items": {"type": "object", "additionalProperties": _CELL}}


def _fruit(*rows: tuple[int, str, str]) -> list[dict[str, object]]:
    return [dict(zip(("grams", "colour", "fruit"), row, strict=True)) for row in rows]


TRAIN_EXAMPLE = _fruit(
    *((grams, colour, "apple") for grams in (150, 170, 185) for colour in ("red", "green")),
    *((grams, colour, "lime") for grams in (45, 60, 70) for colour in ("green", "yellow")),
)
_MORE_EXAMPLE = _fruit(*((grams, "red", "cherry") for grams in (5, 6, 7, 8, 9)))
_ROWS_EXAMPLE = [{"grams": 160, "colour": "red"}, {"grams": 55, "colour": "green"}]


def _form(example: dict[str, Any], *files: str) -> FileForm:
    """Return a body of the multipart `files`, or of JSON with the members of `example`."""
    schema = {
        "type": "object",
        "properties": dict.fromkeys(example, _ROWS),
        "required": ["rows"],
        "additionalProperties": False,
    }
    as_json = {"application/json": {"schema": schema, "example": example}}
    return FileForm(dict.fromkeys(files, _FILE), as_json)


OneTable = Annotated[Body, Depends(_form({"rows": TRAIN_EXAMPLE}, "file"))]
MoreRows = Annotated[Body, Depends(_form({"rows": _MORE_EXAMPLE}, "file"))]
RowsAndTrain = Annotated[
    Body, Depends(_form({"rows": _ROWS_EXAMPLE, "train": TRAIN_EXAMPLE}, "rows", "train"))
]


class RequestTables:
    """The tables of one request: multipart files, members of a JSON object, or the whole body.

    Making one parses the JSON, so it is done in a thread.
    """

    def __init__(self, body: Body, *members: str) -> None:
        from codir.table_io.json_rows import NEXT_LINE, parse_json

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
        """Return the table in `field`, if one came."""
        has = field in self._json if self._json is not None else self._body.files(field)
        return self.table(field) if has else None

    def table(self, field: str = "file") -> "Source":
        """Return the table in `field`, which must have come."""
        member = "rows" if field == "file" else field
        if self._json is not None and member in self._json:
            return NamedTable(f"`{member}`", self._json[member])
        if self._json is not None or (part := self._body.file(field)) is None:
            raise InvalidInput(
                f"Send one table as the multipart file `{field}`, or as the JSON member "
                f"`{member}`. None came."
            )
        return replace(part, name=part.name or (f"`{field}`" if part.field else "The body"))


def one_table(body: Body) -> "Source":
    """Return the table of a route that takes only one."""
    return RequestTables(body, "rows").table()


async def run_on_tables(request: Request, pool: Pool, work: Callable[["Tables"], T]) -> T:
    """Call `work` with the `Tables` of the request's collection, in a thread of `pool`.

    pandas, scikit-learn and LightGBM are imported there by the first request that needs them, so a
    service that only sees photos never loads them.
    """
    ref = await collection_of(request)
    request.state.rewrites = {}  # What looks like a path in these answers is the caller's own cell.
    return await run(request, pool, lambda: work(tables_of(request.app.state.settings, ref)))


@lru_cache(maxsize=16)  # Each keeps its last few models in memory.
def tables_of(settings: Settings, ref: CollectionRef) -> "Tables":
    from codir.tabular.tables import Tables

    url = settings.database_url.get_secret_value() if settings.database_url else None
    return Tables(settings.data_dir, collection=ref, database_url=url)
