"""Writing files that an interruption cannot leave half done."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` once the block has written it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def fingerprint(*parts: object) -> str:
    """A short name for what a cached file was made from."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def file_stamp(path: Path) -> tuple[str, int, int] | None:
    """It changes when the file does. None if there is no such file."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return str(path.absolute()), stat.st_size, stat.st_mtime_ns
