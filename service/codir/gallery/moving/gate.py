"""A readers-writer lock: many requests use the model together, and its exchange is alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from codir.errors import Unavailable

WAIT_SECONDS = 60


class Gate:
    def __init__(self) -> None:
        self._state = threading.Condition()
        self._inside, self._shut = 0, False

    @contextmanager
    def passing(self) -> Iterator[None]:
        with self._state:
            if not self._state.wait_for(lambda: not self._shut, WAIT_SECONDS):
                raise Unavailable("The collection is changing its model. Try again in a while.")
            self._inside += 1
        try:
            yield
        finally:
            with self._state:
                self._inside -= 1
                self._state.notify_all()

    @contextmanager
    def shut(self, seconds: float) -> Iterator[bool]:
        """Keeps others out. Gives False if those inside have not left in time."""
        with self._state:
            self._shut = True
            empty = self._state.wait_for(lambda: not self._inside, seconds)
        try:
            yield empty
        finally:
            with self._state:
                self._shut = False
                self._state.notify_all()
