"""What table models need of the place where they are kept."""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import IO, Protocol


class BlobStore(Protocol):
    """Named files that threads, processes and hosts share. A disk's troubles raise OSError."""

    def names(self) -> list[str]:
        """Return the names of the stored files."""

    def stamp(self, name: str) -> Hashable | None:
        """Return a value that changes whenever the file is replaced, or None if there is none."""

    def open(self, name: str) -> IO[bytes]:
        """Open a file for reading. Raises FileNotFoundError."""

    def replacing(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """Yield a file whose content replaces `name` when the block ends. Hold its lock."""

    def remove(self, name: str) -> None:
        """Remove a file, if it exists."""

    def lock(self, name: str) -> AbstractContextManager[object]:
        """Hold the lock on writing a file."""
