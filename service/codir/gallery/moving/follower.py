"""Taking up the model that another process or host has moved the collection to."""

import logging
from collections.abc import Iterator

from codir.errors import Unavailable
from codir.gallery.background import BackgroundJob
from codir.gallery.bundles import own_bundle
from codir.gallery.moving.host import Host
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.databases.interface import Database
from codir.store.records.queries import Records

log = logging.getLogger(__name__)


class Follower:
    def __init__(self, database: Database, settings: Settings, host: Host) -> None:
        self._database, self._settings, self._host = database, settings, host
        self._job = BackgroundJob("change of model", self._steps, None)

    def check(self, records: Records) -> None:
        """Raise Unavailable unless the model in use is that of the records."""
        if records.fact("bundle") != self._host.parts.model.bundle.id and self._is_behind():
            self._job.wake()
            raise Unavailable(
                "The collection has changed its model, which is being loaded. "
                "Try again in a moment."
            )

    def close(self) -> None:
        self._job.close()

    def _is_behind(self) -> bool:
        """This process may be in the middle of the exchange itself."""
        with self._host.exchanging, self._database.read() as records:
            return records.fact("bundle") != self._host.parts.model.bundle.id

    def _steps(self) -> Iterator[None]:
        if not self._is_behind():
            return
        with self._database.read() as records:
            bundle = own_bundle(self._database, records)
        assert bundle
        model = Model(bundle, self._settings)
        while True:
            with self._host.quiet() as quiet:
                if quiet:
                    self._host.exchange(model)
                    log.info("The collection now has the model '%s'.", bundle.manifest.name)
                    return
            yield
