"""Moving a collection that is in use. The old model answers until the new one has read it all."""

import logging
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from codir.errors import CodirError, InvalidInput
from codir.gallery.background import BackgroundJob
from codir.gallery.moving import steps
from codir.gallery.moving.host import Host
from codir.runtime.bundle.files import Bundle, shipped
from codir.runtime.bundle.manifest import Moving
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.collection import Collection

log = logging.getLogger(__name__)

TARGET = "moving to"  # A fact, so that a move outlasts the process.
_ERROR = "move error"


class Mover:
    def __init__(self, collection: Collection, settings: Settings, host: Host) -> None:
        self._collection, self._database = collection, collection.database
        self._settings, self._host = settings, host
        self._job = BackgroundJob("move", self._steps, self._database)

    def start(self, name: str, wait: bool) -> None:
        """The name of the model in use calls a move off."""
        if name not in shipped():
            raise InvalidInput(
                f"{name!r:.100} is no shipped model. Name {' or '.join(shipped())}. For one of "
                "your own, stop the service and run `codir reindex --model FOLDER`."
            )
        id = Bundle.find(name).id
        with self._database.write() as records:
            if records.fact(TARGET) != name:
                records.pop_fact(steps.DONE)
            records.set_fact(TARGET, "" if id == records.fact("bundle") else name)
            records.set_fact(_ERROR, "")
        if wait:
            self._job.finish()
        else:
            self._job.wake()

    def resume(self, every: float | None) -> None:
        if every:
            self._job.repeat(every)
        elif self._target():
            self._job.wake()

    def state(self) -> tuple[Moving | None, str | None]:
        """The move under way, and why the last one failed."""
        with self._database.read() as records:
            name, total = records.fact(TARGET), records.tally("image")
            done, error = min(int(records.fact(steps.DONE) or 0), total), records.fact(_ERROR)
            # The target is cleared a moment after the change-over.
            if (folder := shipped().get(name or "")) and _id_of(folder) == records.fact("bundle"):
                name = None
        return Moving(name=name, done=done, total=total) if name else None, error or None

    def close(self) -> None:
        self._job.close()

    def _target(self) -> str | None:
        with self._database.read() as records:
            return records.fact(TARGET)

    def _steps(self) -> Iterator[None]:
        while name := self._target():
            failure = ""
            try:
                yield from self._move(name)
            except Exception as error:
                failure = f"The move to '{name}' failed. {error}"
                log.error("%s", failure, exc_info=not isinstance(error, CodirError))
            with self._database.write() as records:
                if records.fact(TARGET) == name:
                    records.set_fact(TARGET, "")
                records.set_fact(_ERROR, failure)

    def _move(self, name: str) -> Iterator[None]:
        bundle = Bundle.find(name)
        with self._database.read() as records:
            if bundle.id == records.fact("bundle"):  # It was killed after its last step.
                return
        log.info("Moving to the model '%s'.", name)
        model = Model(bundle, self._settings)
        while self._target() == name:
            with closing(steps.stage(self._database, model, self._settings)) as counts:
                for _ in counts:
                    yield
                    if self._target() != name:
                        return
            if self._exchange(model):
                log.info("The collection now has the model '%s'.", name)
                return
            yield

    def _exchange(self, model: Model) -> bool:
        """False if images are still arriving, and it has to be tried again."""
        with self._host.quiet() as quiet:
            if quiet:
                change_over = partial(steps.change_over, self._database, model, self._settings)
                self._host.exchange(model, change_over)
                self._collection.catch_up()
        return quiet


@cache  # Finding a bundle hashes its files, and the page asks for the progress again and again.
def _id_of(folder: Path) -> str:
    return Bundle.find(folder).id
