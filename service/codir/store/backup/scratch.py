"""Hidden folders in which a backup or a restore is put together. None outlasts the next run."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from codir.store.databases.data_folder import FILE_NAME

BACKUP, RESTORE = ".codir-", ".restore-"
IN_USE = "scratch.lock"
_NAME = re.compile(rf"({re.escape(BACKUP)}|{re.escape(RESTORE)})\w{{8}}")


@contextmanager
def scratch(parent: Path, prefix: str) -> Iterator[Path]:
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
            if _NAME.fullmatch(folder.name) and _is_scratch(folder):
                with FileLock(folder / IN_USE, blocking=False):
                    pass
                shutil.rmtree(folder)


def _is_scratch(folder: Path) -> bool:
    """Release 0.1 took no lock. A data folder of such a name would hold its model too."""
    names = {path.name for path in folder.iterdir()}
    unlocked = FILE_NAME in names and (folder.name.startswith(RESTORE) or "bundles" not in names)
    return IN_USE in names or (unlocked and "folder.lock" not in names)
