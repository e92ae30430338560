"""Writing a file or a folder so that it appears whole or not at all."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a draft's path, where the block writes a file or a folder that then becomes `path`.

    A `durable` one waits for the disk, and so survives a power cut. It has one writer at a time,
    who clears what a crash left of an earlier draft. Any other may have several at once.
    """
    draft = path.with_name(f".{path.name}.{'draft' if durable else uuid.uuid4().hex}")
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove(draft)
    try:
        yield draft
        if durable:
            for written in [*draft.rglob("*"), draft]:
                sync(written)
        if draft.is_dir():
            _remove(path)
        draft.replace(path)
        if durable:
            sync(path.parent)
    finally:
        _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk itself."""
    if path.is_dir() and os.name != "posix":  # Windows cannot open a folder.
        return
    handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        if sys.platform == "darwin":
            import fcntl

            # Its fsync stops at the drive's cache. Network and FAT volumes refuse the full one.
            with suppress(OSError):
                fcntl.fcntl(handle, fcntl.F_FULLFSYNC)
                return
        os.fsync(handle)
    finally:
        os.close(handle)
