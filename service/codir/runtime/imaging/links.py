"""Symbolic links in an indexed folder, which whoever may write there can point anywhere."""

import os
from pathlib import Path
from typing import BinaryIO


def real(path: str | os.PathLike[str]) -> Path:
    """Return the path with its links resolved. Unlike `Path.resolve`, a loop raises nothing."""
    return Path(os.path.realpath(path))


def may_follow(path: Path, top: Path) -> bool:
    """Return whether the links on the way to `path` give nobody a file that is not theirs.

    Each must lead to a place in the indexed folder, whose real path is `top`, or else belong to
    root or to the owner of its target. That goes for the links that a link passes through, too.
    """
    waiting, checked = [path], set()
    try:
        while waiting:
            step = waiting.pop()
            for link in filter(Path.is_symlink, [step, *step.parents]):
                place = real(link.parent) / link.name
                if place in checked or real(place).is_relative_to(top):
                    continue
                if place.lstat().st_uid not in (0, place.stat().st_uid):
                    return False
                checked.add(place)
                waiting.append(place.parent / place.readlink())
    except OSError:
        return False
    return True


def open_directly(path: Path) -> BinaryIO:
    """Open a real path for reading. Raises OSError if any part of it has become a link."""
    if os.name != "posix":  # On Windows it takes a privilege to make a link to a file.
        return path.open("rb")
    # O_PATH, on Linux, also passes a folder that may be entered but not listed.
    passing = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
    folder = os.open(path.anchor, passing)
    try:
        for name in path.parts[1:-1]:
            folder, above = os.open(name, passing, dir_fd=folder), folder
            os.close(above)
        reading = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # A pipe would wait for a writer.
        return os.fdopen(os.open(path.name, reading, dir_fd=folder), "rb")
    finally:
        os.close(folder)
