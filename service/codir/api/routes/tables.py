"""Routes that fit and store table models."""

from fastapi import Request

from codir.api.callers import needs
from codir.api.pools import Pool
from codir.api.requests.route import Params, new_router
from codir.api.requests.tables import ModelName, MoreRows, OneTable, one_table, run_on_tables
from codir.tabular.requests import AddRowsRequest, EvaluateRequest, FitRequest, InspectRequest
from codir.tabular.results import Evaluation, Inspection, TableCard, TableCards

router = new_router("tables", prefix="/tabular")


@router.post("/inspect")
@needs("write")
async def inspect_table(
    request: Request, query: Params[InspectRequest], body: OneTable
) -> Inspection:
    """How a table is read: its columns, their types, and the first rows.

    ```sh
    curl -F file=@train.csv 'http://127.0.0.1:8000/tabular/inspect'
    ```
    """
    return await run_on_tables(
        request, "tables", lambda tables: tables.inspect(one_table(body), **query.keywords())
    )


@router.post("/evaluate")
@needs("write")
async def evaluate_table(
    request: Request, query: Params[EvaluateRequest], body: OneTable
) -> Evaluation:
    """Score a stored `model` on labelled rows, or else cross-validate a fit for `target`."""
    pool: Pool = "fits" if query.model is None else "tables"
    return await run_on_tables(
        request, pool, lambda tables: tables.evaluate(one_table(body), **query.keywords())
    )


@router.put("/models/{name}")
@needs("write")
async def fit_table_model(
    request: Request, name: ModelName, query: Params[FitRequest], body: OneTable
) -> TableCard:
    """Fit a model and store it, with its training rows. It predicts classes, or a number.

    ```sh
    curl -X PUT -F file=@train.csv 'http://127.0.0.1:8000/tabular/models/fruit?target=fruit'
    ```
    """
    return await run_on_tables(
        request, "fits", lambda tables: tables.fit(name, one_table(body), **query.keywords())
    )


@router.post("/models/{name}/rows")
@needs("write")
async def add_table_rows(
    request: Request, name: ModelName, query: Params[AddRowsRequest], body: MoreRows
) -> TableCard:
    """Learn from more labelled rows, new classes included.

    A class that gets no new rows keeps its clusters and its distances.

    ```sh
    printf 'grams,fruit\\n6,cherry\\n8,cherry\\n' > more.csv
    curl -F file=@more.csv 'http://127.0.0.1:8000/tabular/models/fruit/rows'
    ```
    """
    return await run_on_tables(
        request, "fits", lambda tables: tables.add_rows(name, one_table(body), **query.keywords())
    )


@router.get("/models")
@needs("read")
async def list_table_models(request: Request) -> TableCards:
    """The cards of all stored models.

    ```sh
    curl 'http://127.0.0.1:8000/tabular/models'
    ```
    """
    return await run_on_tables(request, "lookups", lambda tables: tables.cards())


@router.get("/models/{name}")
@needs("read")
async def get_table_model(request: Request, name: ModelName) -> TableCard:
    """One model's card.

    ```sh
    curl 'http://127.0.0.1:8000/tabular/models/fruit'
    ```
    """
    return await run_on_tables(request, "lookups", lambda tables: tables.card(name))


@router.delete("/models/{name}", status_code=204)
@needs("write")
async def delete_table_model(request: Request, name: ModelName) -> None:
    """Remove a model and its training rows.

    ```sh
    curl -X DELETE 'http://127.0.0.1:8000/tabular/models/fruit'
    ```
    """
    await run_on_tables(request, "tables", lambda tables: tables.delete(name))
