"""Hidden folders in which a backup or a restore is put together. None outlasts the next run."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

BACKUP, RESTORE = ".codir-", ".restore-"
IN_USE = "scratch.lock"
_NAME = re.compile(rf"({re.escape(BACKUP)}|{re.escape(RESTORE)})\w{{8}}")


@contextmanager
def scratch(parent: Path, prefix: str) -> Iterator[Path]:
    """Yield a new hidden folder in `parent`, which is locked until the block removes it."""
    sweep(parent)
    with (
        tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as name,
        FileLock(Path(name, IN_USE)),
    ):
        yield Path(name)


def sweep(parent: Path) -> None:
    """Remove the scratch folders whose runs were killed."""
    for folder in parent.glob(".*"):
        with suppress(OSError):  # In use, or another user's.
            if _NAME.fullmatch(folder.name) and (folder / IN_USE).exists():
                with FileLock(folder / IN_USE, blocking=False):
                    pass
                shutil.rmtree(folder)
