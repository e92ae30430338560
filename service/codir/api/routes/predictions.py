"""The route that predicts rows."""

import json
import re
import uuid
from typing import TYPE_CHECKING, Literal

from fastapi import Request, Response
from pydantic import Field

from codir.api.callers import needs
from codir.api.problems import problem
from codir.api.requests.body import FILE, BodyPart
from codir.api.requests.route import Params, new_router
from codir.api.requests.tables import RequestTables, RowsAndTrain, run_on_tables
from codir.table_io.files import File
from codir.tabular.requests import PredictRequest
from codir.tabular.results import Predictions

if TYPE_CHECKING:
    from codir.tabular.tables import Tables

# A request this small takes milliseconds with a stored model, and must not wait for large ones.
QUICK_BYTES = 64_000
_OTHER_ANSWERS = {
    "content": {"text/csv": {"schema": {"type": "string"}}, "*/*": {"schema": FILE}},
    "headers": {
        "Codir-Warnings": {
            "description": "With CSV or another file: the first three warnings, as a JSON list. A "
            "fourth entry says how many more there are.",
            "schema": {"type": "string"},
        },
        "Codir-Warning-Count": {
            "description": "With CSV or another file: the number of all warnings.",
            "schema": {"type": "integer"},
        },
    },
}

router = new_router("tables", prefix="/tabular")


class PredictQuery(PredictRequest):
    format: Literal["same", "preview"] | None = Field(
        default=None,
        description="`same`: a file in the form of `rows`, with further columns. `preview`: "
        "form data with that `file`, and a JSON `preview` of its first and its riskiest rows.",
    )


@router.post("/ifl-predict", response_model=Predictions, responses={200: _OTHER_ANSWERS})
@needs("read")
async def predict_rows(
    request: Request, query: Params[PredictQuery], body: RowsAndTrain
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
        sent, options = RequestTables(body, "rows", "train"), query.keywords()
        format = options.pop("format")
        answers = tables.predict(sent.table("rows"), train=sent.optional("train"), **options)
        if format == "preview":
            return _with_preview(answers.preview(), answers.file())
        if format is None and not _wants_csv(request.headers.get("accept", "")):
            return Response(answers.json(), media_type="application/json")
        headers = _warning_headers(answers.warnings)
        if format is None:
            return Response(answers.csv(), headers=headers, media_type="text/csv")
        file = answers.file()
        headers["Content-Disposition"] = f'attachment; filename="predicted.{file.suffix}"'
        return Response(file.data, headers=headers, media_type=file.media_type)

    if query.model is None:
        if not request.state.caller.may("write"):
            return problem(403, "Fitting needs a key that may write. Name a stored `model`.")
        return await run_on_tables(request, "fits", respond)
    quick = not (query.reasons or query.format) and _is_small(body.file("rows"))
    return await run_on_tables(request, "lookups" if quick else "tables", respond)


def _warning_headers(warnings: list[str]) -> dict[str, str]:
    """Return the first warnings and the count of all. Proxies refuse long headers."""
    shown = [text if len(text) <= 200 else f"{text[:197]}..." for text in warnings[:3]]
    if more := len(warnings) - len(shown):
        shown.append(f"And {more} more, of {len(warnings)} warnings. Ask for JSON to get all.")
    return {"Codir-Warnings": json.dumps(shown), "Codir-Warning-Count": str(len(warnings))}


def _with_preview(preview: bytes, file: File) -> Response:
    """Return both as one form, so that what a page shows and what it saves cannot differ."""
    boundary = uuid.uuid4().hex
    start = f"--{boundary}\r\nContent-Disposition: form-data; name="
    head = (
        f'{start}"preview"\r\n\r\n{preview.decode()}\r\n'
        f'{start}"file"; filename="predicted.{file.suffix}"\r\n'
        f"Content-Type: {file.media_type}\r\n\r\n"
    )
    content = b"".join([head.encode(), file.data, f"\r\n--{boundary}--\r\n".encode()])
    return Response(content, media_type=f"multipart/form-data; boundary={boundary}")


def _is_small(table: BodyPart | None) -> bool:
    """Return whether a table is surely small. XLSX and Parquet are compressed, so may not be."""
    return not table or (table.size < QUICK_BYTES and table.read(4) not in (b"PK\x03\x04", b"PAR1"))


def _wants_csv(accept: str) -> bool:
    """Return whether an `Accept` header prefers CSV to JSON."""
    quality = {"text/csv": 0.0, "application/json": 0.0}
    for choice in accept.lower().replace(" ", "").split(","):
        weight = re.search(r";q=(\d(\.\d*)?)", choice)
        quality[choice.partition(";")[0]] = float(weight[1]) if weight else 1
    return quality["text/csv"] > quality["application/json"]
