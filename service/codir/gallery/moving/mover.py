"""Moving a collection that is in use. The old model answers until the new one has read it all."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from codir.errors import CodirError, InvalidInput
from codir.gallery.background import BackgroundJob
from codir.gallery.indexing.indexer import Indexer
from codir.gallery.moving import steps
from codir.gallery.moving.gate import Gate
from codir.runtime.bundle.files import Bundle, shipped
from codir.runtime.bundle.manifest import Moving
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.collection import Collection

log = logging.getLogger(__name__)

TARGET = "moving to"  # A fact, so that a move outlasts the process.
_DRAIN_SECONDS = 5


@dataclass(frozen=True)
class Host:
    """What a move needs of its gallery."""

    gate: Gate
    indexer: Indexer
    model: Callable[[], Model]
    pause: Callable[[], None]  # Ends the background work that uses the model...
    use: Callable[[Model], None]  # ...and starts it again, with this one.


class Mover:
    def __init__(self, collection: Collection, settings: Settings, host: Host) -> None:
        self._collection, self._database = collection, collection.database
        self._settings, self._host = settings, host
        self._job = BackgroundJob("move", self._steps, settings.data_dir)
        self._done = 0
        self.error: str | None = None

    def start(self, name: str, wait: bool) -> None:
        """The name of the model in use calls a move off."""
        if name not in shipped():
            raise InvalidInput(
                f"{name!r:.100} is no shipped model. Name {' or '.join(shipped())}. For one of "
                "your own, stop the service and run `codir reindex --model FOLDER`."
            )
        if self._settings.workers > 1:
            raise InvalidInput(
                "A service of several processes cannot change its model while it runs. Stop it, "
                f"and run `codir reindex --model {name}`."
            )
        there = Bundle.find(name).id == self._host.model().bundle.id
        with self._database.write() as records:
            records.set_fact(TARGET, "" if there else name)
        self.error = None
        if wait:
            self._job.finish()
        else:
            self._job.wake()

    def resume(self) -> None:
        if self._target() and self._settings.workers == 1:
            self._job.wake()

    def progress(self) -> Moving | None:
        with self._database.read() as records:
            name, total = records.fact(TARGET), records.tally("image")
        return Moving(name=name, done=min(self._done, total), total=total) if name else None

    def close(self) -> None:
        self._job.close()

    def _target(self) -> str | None:
        with self._database.read() as records:
            return records.fact(TARGET)

    def _steps(self) -> Iterator[None]:
        while name := self._target():
            try:
                yield from self._move(name)
            except Exception as error:
                unforeseen = not isinstance(error, CodirError)
                log.error("The move to '%s' failed. %s", name, error, exc_info=unforeseen)
                self.error = f"The move to '{name}' failed. {error}"
            with self._database.write() as records:
                if records.fact(TARGET) == name:
                    records.set_fact(TARGET, "")
            self._done = 0

    def _move(self, name: str) -> Iterator[None]:
        bundle = Bundle.find(name)
        if bundle.id == self._host.model().bundle.id:  # It was killed after its last step.
            return
        log.info("Moving to the model '%s'.", name)
        model = Model(bundle, self._settings)
        while self._target() == name:
            with closing(steps.stage(self._database, model, self._settings)) as counts:
                for self._done in counts:
                    yield
                    if self._target() != name:
                        return
            if self._exchange(model):
                log.info("The collection now has the model '%s'.", name)
                return
            yield

    def _exchange(self, model: Model) -> bool:
        """False if images are still arriving, and it has to be tried again."""
        host = self._host
        with host.indexer.idle(seconds=1) as idle:
            if not idle:
                return False
            with host.gate.shut(_DRAIN_SECONDS) as empty:
                if not empty:
                    return False
                for _ in steps.stage(self._database, model, self._settings):
                    pass  # Those that came last.
                host.pause()
                try:
                    with self._collection.alone():
                        steps.change_over(self._database, model, self._settings.data_dir)
                        host.use(model)
                except BaseException:
                    host.use(host.model())
                    raise
                self._collection.catch_up()
        return True
