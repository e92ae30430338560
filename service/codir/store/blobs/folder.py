"""A blob store that is a folder."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import BaseFileLock, FileLock

from codir.files import replacing
from codir.store.databases import data_folder


class FolderBlobStore:
    """A `BlobStore` whose files lie in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        return [path.name for path in self._folder.glob("*")]

    def stamp(self, name: str) -> Hashable | None:
        try:
            status = (self._folder / name).stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def open(self, name: str) -> IO[bytes]:
        return (self._folder / name).open("rb")

    @contextmanager
    def replacing(self, name: str) -> Iterator[IO[bytes]]:
        with replacing(self._folder / name) as draft, draft.open("wb") as file:
            yield file

    def remove(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)

    def lock(self, name: str) -> BaseFileLock:
        data_folder.create(self._folder.parent)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return FileLock(self._folder / f".{Path(name).stem}.lock")
