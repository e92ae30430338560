"""The route that predicts rows."""

import json
import re
import uuid
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from codir.api.requests import tables as inputs
from codir.api.requests.body import Part, received
from codir.api.requests.tables import Fitting, Reading, Sent, call
from codir.tabular.results import Method, Predictions

if TYPE_CHECKING:
    from codir.tabular.formats.writing import File
    from codir.tabular.tables import Tables

# A request this small takes milliseconds with a stored model, and must not wait for large ones.
QUICK_BYTES = 64_000
_FILE = {"schema": {"type": "string", "format": "binary"}}
_OTHER_ANSWERS = {
    "content": {"text/csv": {"schema": {"type": "string"}}, "*/*": _FILE},
    "headers": {
        "Codir-Warnings": {
            "description": "With CSV or another file: the first warnings, as a JSON list.",
            "schema": {"type": "string"},
        }
    },
}

router = APIRouter(prefix="/tabular", tags=["tables"])


@router.post(
    "/ifl-predict",
    response_model=Predictions,
    responses={200: _OTHER_ANSWERS},
    openapi_extra=inputs.body(
        {"rows": inputs.ROWS_EXAMPLE, "train": inputs.TRAIN_EXAMPLE}, "rows", "train"
    ),
)
async def predict_rows(
    request: Request,
    fitting: Fitting,
    reading: Reading,
    target: Annotated[str | None, Query(description="With `train`: the column to predict.")] = None,
    model: Annotated[str | None, Query(description="A stored model, for no `train`.")] = None,
    method: Annotated[Method | None, Query(description="Default: `blend`.")] = None,
    positive: Annotated[str | None, Query(description="The label that `threshold` is for.")] = None,
    threshold: Annotated[
        float | None, Query(ge=0, le=1, description="Answer `positive` from this probability up.")
    ] = None,
    reasons: Annotated[bool, Query(description="Add the columns that moved each answer.")] = False,
    explain: Annotated[bool, Query(description="Add the distance to each class.")] = False,
    format: Annotated[
        Literal["same", "preview"] | None,
        Query(
            description="`same`: a file in the form of `rows`, with further columns. `preview`: "
            "form data with that `file`, and a JSON `preview` of its first rows with their reasons."
        ),
    ] = None,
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
            method=method,
            positive=positive,
            threshold=threshold,
            reasons=reasons,
            explain=explain,
            **fitting,
            **reading,
        )
        if format == "preview":
            return _with_preview(answers.preview(), answers.file())
        if format is None and not _wants_csv(request.headers.get("accept", "")):
            return Response(answers.json(), media_type="application/json")
        # Proxies refuse headers of more than a few kilobytes.
        headers = {"Codir-Warnings": json.dumps([text[:200] for text in answers.warnings[:3]])}
        if format is None:
            return Response(answers.csv(), headers=headers, media_type="text/csv")
        file = answers.file()
        headers["Content-Disposition"] = f'attachment; filename="predicted.{file.suffix}"'
        return Response(file.data, headers=headers, media_type=file.media_type)

    async with received(request, "rows", "train") as body:
        if model is None:
            return await call(request, "fits", respond)
        quick = not (reasons or format) and _is_small(
            [body.raw] if body.raw else body.files("rows")
        )
        return await call(request, "lookups" if quick else "tables", respond)


def _with_preview(preview: bytes, file: "File") -> Response:
    """One answer, so that what a page shows and what it saves cannot differ."""
    boundary = uuid.uuid4().hex
    start = f"--{boundary}\r\nContent-Disposition: form-data; name="
    head = (
        f'{start}"preview"\r\n\r\n{preview.decode()}\r\n'
        f'{start}"file"; filename="predicted.{file.suffix}"\r\n'
        f"Content-Type: {file.media_type}\r\n\r\n"
    )
    content = b"".join([head.encode(), file.data, f"\r\n--{boundary}--\r\n".encode()])
    return Response(content, media_type=f"multipart/form-data; boundary={boundary}")


def _is_small(parts: list[Part]) -> bool:
    """XLSX and Parquet are compressed, so their size says little."""
    return all(p.size < QUICK_BYTES and p.read(4) not in (b"PK\x03\x04", b"PAR1") for p in parts)


def _wants_csv(accept: str) -> bool:
    quality = {"text/csv": 0.0, "application/json": 0.0}
    for choice in accept.lower().replace(" ", "").split(","):
        given = re.search(r";q=(\d(\.\d*)?)", choice)
        quality[choice.partition(";")[0]] = float(given[1]) if given else 1
    return quality["text/csv"] > quality["application/json"]
