"""The data folder: the names in it that are the collection's, and who may use it."""

import sqlite3
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from codir.errors import Unavailable

FILE_NAME = "collection.sqlite"
# What a collection empties or overwrites as its own. SQLite would replay another database's log.
CLAIMED = ("bundles", "index", "service", f"{FILE_NAME}-wal")
LOCK = "folder.lock"
# Held while a collection's folder is taken away, and while a table model is written into one.
ERASING_LOCK = "erasing.lock"


def create(folder: Path) -> None:
    """Make a data folder that only its owner can read, or make an empty one private.

    Any other is left as it is, since it may be more than a data folder.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):  # It is another user's, or its file system has no permissions.
        is_empty = all(path.name == "lost+found" for path in folder.iterdir())
        if is_empty and not folder.stat().st_mode & stat.S_ISVTX:  # As /tmp, which is everyone's.
            make_private(folder)


def make_private(path: Path) -> None:
    """Take all permissions from the group and from others, where the file system has them."""
    with suppress(OSError):
        path.chmod(path.stat().st_mode & 0o700)


def first_taken(folder: Path, names: Iterable[str]) -> str | None:
    """Return the first of `names` in `folder` that is a file, or a folder that is not empty."""
    return next((n for n in names if (folder / n).is_file() or any((folder / n).glob("*"))), None)


def lock_folder(folder: Path, *, shared: bool) -> sqlite3.Connection:
    """Lock the folder until the connection closes or the process dies.

    An empty database is a lock that can be shared, on every platform.
    """
    try:
        lock = sqlite3.connect(folder / LOCK, 0, isolation_level=None, check_same_thread=False)
    except sqlite3.OperationalError as error:
        raise Unavailable(f"Cannot lock {folder}: {error}. Check its permissions.") from error
    try:
        lock.execute("PRAGMA journal_mode = MEMORY")
        lock.execute("BEGIN" if shared else "BEGIN EXCLUSIVE")
        lock.execute("SELECT * FROM sqlite_master")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise Unavailable(f"Cannot lock {folder}: {error}. Check its permissions.") from error
        raise Unavailable(
            f"The collection in {folder} is in use by another process, such as "
            "`codir serve`. Stop that, or use its HTTP API, or choose another data folder."
        ) from None
    return lock
