"""Routes that fit, store and use table models.

pandas, scikit-learn and LightGBM are imported in a worker thread by the first request that needs
them, so a service that only sees photos never loads them.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request

from codir.api.pools import run
from codir.api.requests import tables as inputs
from codir.api.requests.body import received
from codir.api.requests.tables import Name, Sheet, Tables
from codir.api.routes import predictions
from codir.tabular.results import Inspection, TableCard, TableCards

if TYPE_CHECKING:
    from codir.tabular.storage import TableModels


def router(folder: Path) -> APIRouter:
    """The table routes, over the models in `folder`."""

    @cache
    def models() -> "TableModels":
        from codir.tabular.storage import TableModels

        return TableModels(folder)

    routes = APIRouter(prefix="/tabular", tags=["tables"])
    predictions.add_route(routes, models)
    _add_fitting(routes, models)
    _add_cards(routes, models)
    return routes


def _add_fitting(routes: APIRouter, models: Callable[[], "TableModels"]) -> None:
    @routes.post("/inspect", openapi_extra=inputs.body({"rows": inputs.TRAIN_EXAMPLE}, "file"))
    async def inspect_table(request: Request, sheet: Sheet = None) -> Inspection:
        """How a table is read: its columns, their types, and the first rows.

        ```sh
        curl -F file=@train.csv 'http://127.0.0.1:8000/tabular/inspect'
        ```
        """

        def look() -> Inspection:
            from codir.tabular.fitting import inspect

            return inspect(Tables(body, sheet, "rows").read("file"))

        async with received(request, "file") as body:
            return await run(request, "tables", look)

    @routes.put("/models/{name}", openapi_extra=inputs.body({"rows": inputs.TRAIN_EXAMPLE}, "file"))
    async def fit_table_model(
        request: Request,
        name: Name,
        target: Annotated[str, inputs.TARGET],
        ignore: inputs.Ignore,
        method: inputs.Method = "blend",
        sheet: Sheet = None,
    ) -> TableCard:
        """Fit a model and store it, with its training rows, in place of any of that name.

        ```sh
        curl -X PUT -F file=@train.csv 'http://127.0.0.1:8000/tabular/models/fruit?target=fruit'
        ```
        """

        def store() -> TableCard:
            from codir.tabular.fitting import prepare

            table = Tables(body, sheet, "rows").read("file", [target, *ignore])
            prepared = prepare(table, target, ignore)
            del table  # its text is larger than all that the fit needs
            return models().put(name, lambda: prepared.fit(method))

        async with received(request, "file") as body:
            return await run(request, "fits", store)

    @routes.post(
        "/models/{name}/rows", openapi_extra=inputs.body({"rows": inputs.MORE_EXAMPLE}, "file")
    )
    async def add_table_rows(
        request: Request,
        name: Name,
        target: Annotated[str | None, Query(description="Default: the model's own.")] = None,
        sheet: Sheet = None,
    ) -> TableCard:
        """Learn from more labelled rows, new classes included.

        A class that gets no new rows keeps its clusters and its distances.

        ```sh
        printf 'grams,fruit\\n6,cherry\\n8,cherry\\n' > more.csv
        curl -F file=@more.csv 'http://127.0.0.1:8000/tabular/models/fruit/rows'
        ```
        """

        def store() -> TableCard:
            from codir.tabular.fitting import add_rows

            table = Tables(body, sheet, "rows").read("file", models().get(name).header)
            return models().put(name, lambda: add_rows(models().get(name), table, target))

        async with received(request, "file") as body:
            return await run(request, "fits", store)


def _add_cards(routes: APIRouter, models: Callable[[], "TableModels"]) -> None:
    @routes.get("/models")
    async def list_table_models(request: Request) -> TableCards:
        """The cards of all stored models.

        ```sh
        curl 'http://127.0.0.1:8000/tabular/models'
        ```
        """
        return await run(request, "lookups", lambda: models().cards())

    @routes.get("/models/{name}")
    async def get_table_model(request: Request, name: Name) -> TableCard:
        """One model's card.

        ```sh
        curl 'http://127.0.0.1:8000/tabular/models/fruit'
        ```
        """
        return await run(request, "lookups", lambda: models().card(name))

    @routes.delete("/models/{name}", status_code=204)
    async def delete_table_model(request: Request, name: Name) -> None:
        """Remove a model and its training rows.

        ```sh
        curl -X DELETE 'http://127.0.0.1:8000/tabular/models/fruit'
        ```
        """
        await run(request, "tables", lambda: models().delete(name))
