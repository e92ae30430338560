"""Where a command finds its gallery: at `--url`, in the service that holds the folder, or here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from pydantic import Field

from codir.cli import options
from codir.errors import InvalidInput
from codir.request_model import RequestModel

if TYPE_CHECKING:
    from codir.client.gallery import RemoteGallery
    from codir.gallery.interface import BaseGallery
    from codir.settings import Settings
    from codir.tabular.tables import Tables


class Location(RequestModel):
    """The options that say which collection a command works on."""

    data_dir: options.DataDir = None
    url: str | None = Field(
        default=None,
        description="A running service, in place of a data folder. Its key is CODIR_API_KEY.",
    )

    def settings(self) -> "Settings":
        """Return the environment's settings, overruled by these options."""
        from codir.settings import Settings

        if self.url is not None and self.data_dir:
            raise InvalidInput("Give either --url or --data-dir.")
        return Settings.read(**self.model_dump(exclude={"url"}))

    def service(self) -> "RemoteGallery | None":
        """Return the service at `--url`, or the one that holds the data folder, if any does."""
        from codir.client.gallery import connect
        from codir.client.same_host import SameHostGallery

        settings = self.settings()
        key = settings.api_key.get_secret_value() if settings.api_key else None
        return SameHostGallery.find(settings, key) if self.url is None else connect(self.url, key)

    def gallery(self) -> "BaseGallery":
        """Open a collection that exists, so that a mistyped folder does not start a new one."""
        if self.url is None:
            from codir.store.databases.choice import require_collection

            require_collection(self.settings())
        return self.any_gallery()

    def any_gallery(self) -> "BaseGallery":
        """Open the collection, or start one."""
        settings, service = self.settings(), self.service()
        if service is None:
            from codir.gallery.gallery import Gallery

            return Gallery(settings)
        # CODIR_MODEL is about this machine's collection, and so not about one at --url.
        if model := settings.model if self.url is None else getattr(self, "model", None):
            from codir.runtime.bundle.files import names

            if not names(model, card := service.card()):
                raise InvalidInput(
                    f"The service runs the model '{card.name}', not '{model}'. "
                    "Name no model, or move the collection with `codir reindex --model`."
                )
        return service

    @contextmanager
    def gallery_or_scratch(self) -> Iterator["BaseGallery"]:
        """Open the collection, or else a temporary one, so that trying a model chooses none."""
        from codir.store.databases.choice import has_collection

        settings = self.settings()
        if self.url is not None or has_collection(settings):
            with self.any_gallery() as gallery:
                yield gallery
            return
        from codir.gallery.gallery import Gallery

        with TemporaryDirectory(prefix="codir-") as scratch:
            local = {"data_dir": Path(scratch), "database_url": None, "qdrant_url": None}
            with Gallery(settings.model_copy(update=local)) as gallery:
                yield gallery

    @contextmanager
    def tables(self) -> Iterator["Tables"]:
        """Open the table models. Those of a data folder need no service, even where one runs."""
        if self.url is not None and (service := self.service()):
            with service:
                yield service.tables
        else:
            from codir.tabular.tables import Tables

            yield Tables(self.data_dir)


class LocationAndModel(Location):
    model: options.Model = None
