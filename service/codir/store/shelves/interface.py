"""What table models need of the place where they are kept."""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import IO, Protocol


class Shelf(Protocol):
    """Threads, processes and hosts may share one. A disk's troubles are raised as OSError."""

    def names(self) -> list[str]: ...

    def stamp(self, name: str) -> Hashable | None:
        """Changes whenever anyone replaces the file. None if there is none."""

    def open(self, name: str) -> IO[bytes]:
        """Raises FileNotFoundError."""

    def replacing(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """What the block writes becomes the file. Hold its lock."""

    def remove(self, name: str) -> None: ...

    def lock(self, name: str, wait: bool) -> AbstractContextManager[object]: ...
