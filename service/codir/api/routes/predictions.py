"""The route that predicts rows."""

import json
import re
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response

from codir.api.requests import tables as inputs
from codir.api.requests.body import Part, received
from codir.api.requests.tables import Sent, Sheet, call
from codir.tabular.results import Method, Predictions

if TYPE_CHECKING:
    from codir.tabular.tables import Tables

# A request this small takes milliseconds with a stored model, and must not wait for large ones.
QUICK_BYTES = 64_000
_CSV_ANSWER = {
    "content": {"text/csv": {"schema": {"type": "string"}}},
    "headers": {
        "Codir-Warnings": {
            "description": "With CSV: the first warnings, as a JSON list.",
            "schema": {"type": "string"},
        }
    },
}


router = APIRouter(prefix="/tabular", tags=["tables"])


@router.post(
    "/ifl-predict",
    response_model=Predictions,
    responses={200: _CSV_ANSWER},
    openapi_extra=inputs.body(
        {"rows": inputs.ROWS_EXAMPLE, "train": inputs.TRAIN_EXAMPLE}, "rows", "train"
    ),
)
async def predict_rows(
    request: Request,
    ignore: inputs.Ignore,
    target: Annotated[str | None, inputs.TARGET] = None,
    model: Annotated[str | None, Query(description="A stored model, for no `train`.")] = None,
    method: Annotated[Method | None, inputs.METHOD] = None,
    explain: Annotated[bool, Query(description="Add the distance to each class.")] = False,
    sheet: Sheet = None,
) -> Response:
    """Predict `rows`, with a stored `model` or with one fitted on `train` there and then.

    Under `Accept: text/csv`, the answer is the rows as sent, with further columns.

    ```sh
    printf 'grams,fruit\\n150,apple\\n170,apple\\n45,lime\\n60,lime\\n' > train.csv
    printf 'grams\\n160\\n' > rows.csv
    curl -F train=@train.csv -F rows=@rows.csv \\
      'http://127.0.0.1:8000/tabular/ifl-predict?target=fruit'
    ```
    """

    def respond(tables: "Tables") -> Response:
        sent = Sent(body, "rows", "train")
        answers = tables.predict(
            sent.table("rows"),
            model,
            train=sent.optional("train"),
            target=target,
            ignore=ignore,
            method=method,
            explain=explain,
            sheet=sheet,
        )
        if not _wants_csv(request.headers.get("accept", "")):
            return Response(answers.json(), media_type="application/json")
        # Proxies refuse headers of more than a few kilobytes.
        first = json.dumps([warning[:200] for warning in answers.warnings[:3]])
        return Response(answers.csv(), media_type="text/csv", headers={"Codir-Warnings": first})

    async with received(request, "rows", "train") as body:
        if model is None:
            return await call(request, "fits", respond)
        quick = _is_small([body.raw] if body.raw else body.files("rows"))
        return await call(request, "lookups" if quick else "tables", respond)


def _is_small(parts: list[Part]) -> bool:
    """XLSX and Parquet are compressed, so their size says little."""
    return all(p.size < QUICK_BYTES and p.read(4) not in (b"PK\x03\x04", b"PAR1") for p in parts)


def _wants_csv(accept: str) -> bool:
    quality = {"text/csv": 0.0, "application/json": 0.0}
    for choice in accept.lower().replace(" ", "").split(","):
        given = re.search(r";q=(\d(\.\d*)?)", choice)
        quality[choice.partition(";")[0]] = float(given[1]) if given else 1
    return quality["text/csv"] > quality["application/json"]
