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
from codir.api.middleware.cors import ListedOrigins
from codir.api.middleware.limits import LimitsMiddleware
from codir.api.middleware.metrics import Metrics
from codir.api.middleware.observe import ObservabilityMiddleware
from codir.api.pools import Pools
from codir.api.routes import (
    admin,
    duplicates,
    images,
    labels,
    library,
    model,
    operations,
    page,
    predictions,
    search,
    tables,
    trash,
)
from codir.api.signatures import Signer
from codir.settings import Settings
from codir.store.collection_ref import DEFAULT
from codir.store.registry import Registry

# These are also found under /collections/NAME.
COLLECTION_ROUTERS = [
    module.router
    for module in (search, images, library, labels, duplicates, trash, predictions, tables, model)
]
SERVICE_ROUTERS = [admin.router, operations.router]


def create_app(
    settings: Settings, folders: Sequence[Path] = (), collection: str = DEFAULT.name
) -> FastAPI:
    """Return the service. Once started, it indexes and watches `folders`, for `collection`."""
    metrics, registry = Metrics(), Registry(settings)
    signer = Signer(settings, registry) if settings.allowed_origins else None
    cors = [Middleware(ListedOrigins, settings)] if settings.allowed_origins else []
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
            *cors,  # First, so that every error has it too.
            Middleware(ObservabilityMiddleware, settings, metrics),
            Middleware(
                AccessMiddleware, settings, registry, signer, COLLECTION_ROUTERS, SERVICE_ROUTERS
            ),
            Middleware(LimitsMiddleware, settings, metrics),
        ],
    )
    app.state.settings, app.state.metrics = settings, metrics
    app.state.registry, app.state.signer = registry, signer
    app.state.loader = loader = Loader(settings, registry, folders, collection)
    app.state.pools = Pools(lambda: loader.served.concurrency)
    problems.install(app)
    page.install(app)
    for router in *COLLECTION_ROUTERS, *SERVICE_ROUTERS:
        app.include_router(router)
    generate, prefixed = app.openapi, spec.paths_of(COLLECTION_ROUTERS)
    app.openapi = cache(lambda: spec.completed(generate(), prefixed))  # type: ignore[method-assign]
    return app
