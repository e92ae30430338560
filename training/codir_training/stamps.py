"""Naming what is cached after what it was made from."""

import hashlib
from pathlib import Path


def fingerprint(*parts: object) -> str:
    """Return a short name for what a cached file was made from."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def file_stamp(path: Path) -> tuple[str, int, int] | None:
    """Return a file's path, size and modification time, or None if there is no such file."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return str(path.absolute()), stat.st_size, stat.st_mtime_ns
