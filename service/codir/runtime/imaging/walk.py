"""Find the photos in a folder tree, among everything else that collects there."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from codir.runtime.imaging import raw

log = logging.getLogger(__name__)

# What a camera writes beside a RAW file, best first.
_TWINS = (".jpg", ".jpeg", ".jpe", ".heic", ".heif", ".hif")
SUFFIXES = raw.SUFFIXES.union(
    _TWINS, {".jfif", ".mpo", ".png", ".apng", ".webp", ".avif", ".jxl", ".gif"}
) | {".tif", ".tiff", ".bmp"}

_JUNK_FILES = frozenset(
    {"thumbs.db", "ehthumbs.db", "desktop.ini", "picasa.ini", "zbthumbnail.info", "icon\r"}
)
# What cameras and photo programs write beside a photo.
_JUNK_SUFFIXES = frozenset({".xmp", ".aae", ".thm", ".pp3", ".dop", ".on1", ".acr", ".arp"})
_JUNK_FOLDERS = frozenset(
    # Thumbnails, snapshots and bins of Synology, QNAP, Windows and macOS's zip files.
    {"@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "__macosx"}
    | {"$recycle.bin", "system volume information", "lost+found"}
    # Caches of iTunes, Luminar, Nikon's NX Studio and Adobe Bridge.
    | {"ipod photo cache", "previewcache", "nksc_param", "bridgecache"}
)
_CACHE_SUFFIXES = (".lrdata", ".lrcat-data", ".lrprev")  # Lightroom's.
# Of Photos, iPhoto, Aperture and Capture One: the originals, and many copies of each.
_LIBRARIES = (
    *(".photoslibrary", ".photolibrary", ".migratedphotolibrary", "iphoto library"),
    *(".aplibrary", ".migratedaplibrary", ".cocatalog"),
)
_ORIGINALS = ("originals", "masters")
_CACHE_TAG = "CACHEDIR.TAG"


class Photo(NamedTuple):
    """Names in one folder."""

    name: str
    sidecar: str | None = None
    # For a RAW file: the JPEG or HEIC of the same name.
    twin: str | None = None


@dataclass(frozen=True)
class Folder:
    path: Path
    photos: list[Photo]
    skipped: Counter[str]  # By suffix: files that are neither photos nor junk.


def photos(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Every photo under `folder` by name, a folder's own files before its subfolders.

    A RAW file is left out where its JPEG lies beside it.
    """
    for found in folders(folder):
        yield from (found.path / photo.name for photo in found.photos if not photo.twin)


def folders(
    root: str | os.PathLike[str], start: Path | None = None, deep: bool = True
) -> Iterator[Folder]:
    """Each folder of the tree, or of its part from `start`, that may hold photos.

    Links are followed, and each real folder is visited once. A folder that cannot be listed is
    logged and passed over, `root` itself included: an unmounted drive looks just like that.
    """
    top, start = Path(root).resolve(), start or Path(root)
    seen = {top, start.resolve()}
    waiting = [start] if _is_reached(Path(root), start) else []
    while waiting:
        path = waiting.pop()
        files, children = _entries(path)
        if _CACHE_TAG in files and path != Path(root):
            continue
        parts = (top.name, *path.relative_to(root).parts)
        yield Folder(path, *sort_out(files if holds_photos(parts) else ()))
        wanted = []
        for name in children if deep else ():
            if not is_entered((*parts, name)):
                continue
            real = (path / name).resolve()
            if real not in seen and not _is_detour(path / name, top):
                seen.add(real)
                wanted.append(path / name)
        waiting += reversed(wanted)


def sort_out(names: Iterable[str]) -> tuple[list[Photo], Counter[str]]:
    """The photos among one folder's files, and how many others have each suffix."""
    shots: dict[str, dict[str, str]] = defaultdict(dict)
    found, sidecars, skipped = [], {}, Counter[str]()
    for name in sorted(names):
        stem, suffix = _split(name)
        if name.startswith(".") or name.lower() in _JUNK_FILES:
            continue
        if suffix in SUFFIXES:
            shots[stem][suffix] = name
            found.append((name, stem, suffix))
        elif suffix == ".xmp":
            sidecars[stem] = name
        elif suffix not in _JUNK_SUFFIXES:
            skipped[suffix] += 1
    photos = []
    for name, stem, suffix in found:
        twins = [shots[stem].get(kind) for kind in _TWINS] if suffix in raw.SUFFIXES else []
        sidecar = sidecars.get(stem + suffix) or sidecars.get(stem)
        photos.append(Photo(name, sidecar, next(filter(None, twins), None)))
    return photos, skipped


def is_entered(parts: Sequence[str]) -> bool:
    """Whether to look into a folder, given the names from the root's down to its own."""
    name, above = parts[-1].lower(), [part.lower() for part in parts[-3:-1]]
    if name.startswith(".") or name in _JUNK_FOLDERS or name.endswith(_CACHE_SUFFIXES):
        return False
    if above and above[-1] == "captureone":
        return not name.startswith(("cache", "settings"))
    # Lightroom's library has a folder for each account in between.
    in_library = above and above[-1].endswith(_LIBRARIES)
    return name in _ORIGINALS or not (in_library or _ends(above[:-1], ".lrlibrary"))


def holds_photos(parts: Sequence[str]) -> bool:
    """A library's own files are its database."""
    return not (parts[-1].lower().endswith(_LIBRARIES) or _ends(parts[-2:], ".lrlibrary"))


def _ends(names: Sequence[str], suffix: str) -> bool:
    return any(name.lower().endswith(suffix) for name in names)


def _split(name: str) -> tuple[str, str]:
    stem, dot, suffix = name.lower().rpartition(".")
    return (stem, dot + suffix) if dot else (suffix, "")


def _is_detour(path: Path, top: Path) -> bool:
    """A link into the tree would rename its photos, and one above it would leave it."""
    real = path.resolve()
    is_link = real != path.parent.resolve() / path.name
    return is_link and (real.is_relative_to(top) or real in top.parents)


def _is_reached(root: Path, start: Path) -> bool:
    """Whether a walk from the root would come to `start`."""
    top = root.resolve()
    parts, path = [top.name], root
    for name in start.relative_to(root).parts:
        tagged = path != root and os.path.exists(path / _CACHE_TAG)  # noqa: PTH110
        parts, path = [*parts, name], path / name
        if tagged or not is_entered(parts) or _is_detour(path, top):
            return False
    return True


def _entries(path: Path) -> tuple[list[str], list[str]]:
    """The names of a folder's files, and of its folders in order. Pipes and the like are left."""
    files, children = [], []
    try:
        with os.scandir(path) as entries:
            for entry in entries:
                try:
                    if entry.is_file():
                        files.append(entry.name)
                    elif entry.is_dir():
                        children.append(entry.name)
                except OSError:  # A link to itself, or to what may not be looked at.
                    continue
    except OSError as error:
        log.warning("Skipping %s: %s", error.filename, error.strerror)
    return files, sorted(children)
