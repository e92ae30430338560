"""Symbolic links in an indexed folder, which whoever may write there can point anywhere."""

import os
from collections.abc import Iterable
from pathlib import Path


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


def stays_inside(path: Path, folders: Iterable[str | Path]) -> bool:
    """Return whether an indexed path holds no link, or leads to a place in one of `folders`."""
    target = real(path)
    return target == path or any(target.is_relative_to(real(folder)) for folder in folders)
