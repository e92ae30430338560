"""A circuit breaker, so that callers do not each wait out a silent server's time-out."""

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
        """Run the block, unless one has just failed slowly: then raise its error again."""
        began, (until, cause) = time.monotonic(), self._open
        if began < until:
            raise Unavailable(cause)
        try:
            yield
        except Unavailable as error:
            if (now := time.monotonic()) - began > _SECONDS:
                self._open = now + _SECONDS, str(error)
            raise
