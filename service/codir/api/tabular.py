"""Routes that fit, store and use table models.

pandas, scikit-learn and LightGBM are imported in a worker thread by the first request that needs
them, so a service that only sees photos never loads them.
"""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response

from codir.api import tabular_inputs as inputs
from codir.api.lanes import run
from codir.api.tabular_inputs import Name, Sheet, Tables
from codir.api.uploads import received
from codir.errors import InvalidInput
from codir.tabular.results import Inspection, Method, Predictions, TableCard, TableCards

if TYPE_CHECKING:
    from codir.tabular.answers import Answers
    from codir.tabular.storage import TableModels

# A request this small takes milliseconds with a stored model, and must not wait behind a fit.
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


def router(folder: Path) -> APIRouter:
    """The table routes, over the models in `folder`."""

    @cache
    def models() -> "TableModels":
        from codir.tabular.storage import TableModels

        return TableModels(folder)

    routes = APIRouter(prefix="/tabular", tags=["tables"])
    _add_predicting(routes, models)
    _add_fitting(routes, models)
    _add_cards(routes, models)
    return routes


def _add_predicting(routes: APIRouter, models: Callable[[], "TableModels"]) -> None:
    example = {"rows": inputs.ROWS_EXAMPLE, "train": inputs.TRAIN_EXAMPLE}

    @routes.post(
        "/ifl-predict",
        response_model=Predictions,
        responses={200: _CSV_ANSWER},
        openapi_extra=inputs.body(example, "rows", "train"),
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

        def with_stored(name: str, tables: Tables) -> "Answers":
            stored = models().get(name)
            fitted_by = stored.classifier.settings.method
            if tables.has("train") or ignore or target not in (None, stored.target):
                raise InvalidInput(
                    "`model` names a fitted model, and `train`, `target` and `ignore` fit a new "
                    "one. Give one or the other."
                )
            if method not in (None, fitted_by):
                raise InvalidInput(f"This model's method is {fitted_by}. Fit another for {method}.")
            return stored.predict(tables.read("rows", stored.header), explain)

        def with_new(tables: Tables) -> "Answers":
            from codir.tabular.fitting import prepare

            if target is None or not tables.has("train"):
                raise InvalidInput(
                    "Name a stored `model`, or send a labelled table as `train` and name its "
                    "label column as `target`."
                )
            train = tables.read("train", [target, *ignore])
            prepared = prepare(train, target, ignore)
            rows = tables.read("rows", [field.name for field in prepared.fields])
            fitted = prepared.fit(method or "blend")
            answers = fitted.model.predict(rows, explain)
            return replace(answers, warnings=fitted.warnings() + answers.warnings)

        def respond() -> Response:
            tables = Tables(body, sheet, "rows", "train")
            answers = with_new(tables) if model is None else with_stored(model, tables)
            if not _wants_csv(request.headers.get("accept", "")):
                return Response(answers.json(), media_type="application/json")
            # Proxies refuse headers of more than a few kilobytes.
            first = json.dumps([warning[:200] for warning in answers.warnings[:3]])
            return Response(answers.csv(), media_type="text/csv", headers={"Codir-Warnings": first})

        async with received(request, "rows", "train") as body:
            size = sum(part.size for part in ([body.raw] if body.raw else body.files("rows")))
            quick = model is not None and size < QUICK_BYTES
            return await run(request, "lookups" if quick else "tables", respond)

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


def _add_fitting(routes: APIRouter, models: Callable[[], "TableModels"]) -> None:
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
            return await run(request, "tables", store)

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
            return await run(request, "tables", store)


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


def _wants_csv(accept: str) -> bool:
    quality = {"text/csv": 0.0, "application/json": 0.0}
    for choice in accept.lower().replace(" ", "").split(","):
        given = re.search(r";q=(\d(\.\d*)?)", choice)
        quality[choice.partition(";")[0]] = float(given[1]) if given else 1
    return quality["text/csv"] > quality["application/json"]
