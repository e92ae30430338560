"""A server that is silent costs each caller a time-out, and they would pay it one after another."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from codir.errors import Unavailable

_SECONDS = 1.0


class CircuitBreaker:
    """After a slow failure, the calls of the next second get the same error at once."""

    def __init__(self) -> None:
        self._open: tuple[float, str] = 0.0, ""

    @contextmanager
    def guarding(self) -> Iterator[None]:
        began, (until, cause) = time.monotonic(), self._open
        if began < until:
            raise Unavailable(cause)
        try:
            yield
        except Unavailable as error:
            if (now := time.monotonic()) - began > _SECONDS:
                self._open = now + _SECONDS, str(error)
            raise
