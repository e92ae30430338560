"""Routes that fit and store table models."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from codir.api.requests import tables as inputs
from codir.api.requests.body import received
from codir.api.requests.tables import Fitting, Name, Reading, Sent, call
from codir.tabular.results import Inspection, TableCard, TableCards

router = APIRouter(prefix="/tabular", tags=["tables"])


@router.post("/inspect", openapi_extra=inputs.body({"rows": inputs.TRAIN_EXAMPLE}, "file"))
async def inspect_table(request: Request, reading: Reading) -> Inspection:
    """How a table is read: its columns, their types, and the first rows.

    ```sh
    curl -F file=@train.csv 'http://127.0.0.1:8000/tabular/inspect'
    ```
    """
    async with received(request, "file") as body:
        return await call(
            request,
            "tables",
            lambda tables: tables.inspect(Sent(body, "rows").table(), **reading),
        )


@router.put("/models/{name}", openapi_extra=inputs.body({"rows": inputs.TRAIN_EXAMPLE}, "file"))
async def fit_table_model(
    request: Request,
    name: Name,
    target: inputs.Target,
    fitting: Fitting,
    reading: Reading,
    method: inputs.Method = "blend",
    replace: Annotated[bool, Query(description="False refuses a name that is taken.")] = True,
) -> TableCard:
    """Fit a model and store it, with its training rows. It predicts classes, or a number.

    ```sh
    curl -X PUT -F file=@train.csv 'http://127.0.0.1:8000/tabular/models/fruit?target=fruit'
    ```
    """
    async with received(request, "file") as body:
        return await call(
            request,
            "fits",
            lambda tables: tables.fit(
                name,
                Sent(body, "rows").table(),
                target,
                method=method,
                replace=replace,
                **fitting,
                **reading,
            ),
        )


@router.post(
    "/models/{name}/rows", openapi_extra=inputs.body({"rows": inputs.MORE_EXAMPLE}, "file")
)
async def add_table_rows(
    request: Request,
    name: Name,
    keep_label: inputs.KeepLabel,
    reading: Reading,
    target: Annotated[str | None, Query(description="Default: the model's own.")] = None,
) -> TableCard:
    """Learn from more labelled rows, new classes included.

    A class that gets no new rows keeps its clusters and its distances.

    ```sh
    printf 'grams,fruit\\n6,cherry\\n8,cherry\\n' > more.csv
    curl -F file=@more.csv 'http://127.0.0.1:8000/tabular/models/fruit/rows'
    ```
    """
    async with received(request, "file") as body:
        return await call(
            request,
            "fits",
            lambda tables: tables.add_rows(
                name, Sent(body, "rows").table(), target, keep_label=keep_label, **reading
            ),
        )


@router.get("/models")
async def list_table_models(request: Request) -> TableCards:
    """The cards of all stored models.

    ```sh
    curl 'http://127.0.0.1:8000/tabular/models'
    ```
    """
    return await call(request, "lookups", lambda tables: tables.cards())


@router.get("/models/{name}")
async def get_table_model(request: Request, name: Name) -> TableCard:
    """One model's card.

    ```sh
    curl 'http://127.0.0.1:8000/tabular/models/fruit'
    ```
    """
    return await call(request, "lookups", lambda tables: tables.card(name))


@router.delete("/models/{name}", status_code=204)
async def delete_table_model(request: Request, name: Name) -> None:
    """Remove a model and its training rows.

    ```sh
    curl -X DELETE 'http://127.0.0.1:8000/tabular/models/fruit'
    ```
    """
    await call(request, "tables", lambda tables: tables.delete(name))
