"""The application: its routes, and the layers that a request passes on its way to them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware import Middleware
from fastapi_offline import FastAPIOffline

from codir.api import problems, spec
from codir.api.lifespan import lifespan
from codir.api.loader import Loader
from codir.api.middleware.access import AccessMiddleware
from codir.api.middleware.limits import LimitsMiddleware
from codir.api.middleware.metrics import Metrics
from codir.api.middleware.observe import ObservabilityMiddleware
from codir.api.pools import Pools
from codir.api.routes import (
    duplicates,
    images,
    labels,
    library,
    operations,
    page,
    predictions,
    search,
    tables,
    trash,
)
from codir.settings import Settings


def create_app(settings: Settings, folders: Sequence[Path] = ()) -> FastAPI:
    """The service over `settings.data_dir`. Once started, it indexes and watches `folders`."""
    metrics = Metrics()
    app = FastAPIOffline(
        title="codir",
        summary="Tag photos, search them with an object swapped, and predict a column of a table.",
        description=spec.DESCRIPTION,
        # The interface only ever grows, so it has one version, whatever the release.
        version="1",
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"tryItOutEnabled": True, "displayRequestDuration": True},
        generate_unique_id_function=lambda route: route.name,
        # The redirect would name the address behind a proxy.
        redirect_slashes=False,
        lifespan=lifespan,
        middleware=[
            Middleware(ObservabilityMiddleware, metrics),
            Middleware(AccessMiddleware, settings),
            Middleware(LimitsMiddleware, settings, metrics),
        ],
    )
    app.state.settings, app.state.metrics = settings, metrics
    app.state.loader = loader = Loader(settings, folders)
    app.state.pools = Pools(lambda: loader.gallery.concurrency)
    problems.install(app)
    page.install(app)
    for router in (
        search.router,
        images.router,
        library.router,
        labels.router,
        duplicates.router,
        trash.router,
        predictions.router,
        tables.router,
        operations.router,
    ):
        app.include_router(router)
    generate = app.openapi
    app.openapi = cache(lambda: spec.completed(generate()))  # type: ignore[method-assign]
    return app
