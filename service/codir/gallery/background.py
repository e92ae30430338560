"""Work on a whole collection that goes on in a thread, while requests are answered."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import nullcontext

from codir.errors import CodirError, Unavailable
from codir.store.databases.interface import Busy, Database

log = logging.getLogger(__name__)
_RETRY_SECONDS = 5
_BUSY_SECONDS = 0.2


class BackgroundJob:
    """`steps` does all that is owed, yielding wherever it can stop.

    What is owed is in the records, so a run that is killed goes on in the next one. Of the
    processes on one `database`, one runs it at a time.
    """

    def __init__(
        self, name: str, steps: Callable[[], Iterator[None]], database: Database | None
    ) -> None:
        self._name, self._steps, self._database = name, steps, database
        self._period: float | None = None
        self._state = threading.Condition()
        self._asked = self._done = 0
        self._failure: Exception | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def wake(self) -> None:
        with self._state:
            if not self._asked:
                self._thread.start()
            self._asked += 1
            self._state.notify_all()

    def repeat(self, seconds: float) -> None:
        """Also run unasked, to take over from a process that has died."""
        self._period = seconds
        self.wake()

    def finish(self, seconds: float | None = None) -> None:
        """Wait for all that is owed now, but no longer than `seconds`."""
        with self._state:
            self.wake()
            asked, self._failure = self._asked, None
            self._state.wait_for(
                lambda: self._done >= asked or self._failure or self._closing.is_set(), seconds
            )
            if self._failure:
                raise Unavailable(f"The {self._name} has to wait. {self._failure}")

    def close(self) -> None:
        with self._state:
            self._closing.set()
            self._state.notify_all()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self._closing.is_set():
            with self._state:
                self._state.wait_for(
                    lambda: self._asked > self._done or self._closing.is_set(), self._period
                )
                asked = self._asked
            try:
                self._work()
            except Busy:
                self._closing.wait(_BUSY_SECONDS)
            except Exception as error:
                unforeseen = not isinstance(error, CodirError | OSError)
                log.error("The %s has to wait. %s", self._name, error, exc_info=unforeseen)
                with self._state:
                    self._failure = error
                    self._state.notify_all()
                self._closing.wait(_RETRY_SECONDS)
            else:
                with self._state:
                    self._done, self._failure = asked, None
                    self._state.notify_all()

    def _work(self) -> None:
        if not self._closing.is_set():
            with self._database.lock(self._name) if self._database else nullcontext():
                for _ in self._steps():
                    if self._closing.is_set():
                        return
