"""Find the photos in a folder tree, among everything else that collects there."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from codir.runtime.imaging import links, raw
from codir.runtime.imaging.metadata import takeout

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
ICLOUD = ".icloud"  # macOS leaves `.x.jpg.icloud` in the place of a file that is only in iCloud.


class Photo(NamedTuple):
    """A photo's file name, and those of the files beside it that belong to it."""

    name: str
    sidecar: str | None = None
    # For a RAW file: the JPEG or HEIC of the same name.
    paired_jpeg: str | None = None
    # The other photos of its stem, any of which a sidecar named `x.xmp` may be for.
    namesakes: tuple[str, ...] = ()
    takeout: str | None = None  # Google Takeout's JSON.


@dataclass(frozen=True)
class Folder:
    """What one folder holds, without its subfolders."""

    path: Path
    photos: list[Photo]
    skipped: Counter[str]  # By suffix: files that are neither photos nor junk.
    # The names of the links that lead out of the tree, and that `links.may_follow` forbids.
    refused: list[str] = field(default_factory=list)


def photos(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield every photo under `folder` by name, a folder's own files before its subfolders.

    A RAW file is left out where its JPEG lies beside it.
    """
    for found in folders(folder):
        yield from (found.path / photo.name for photo in found.photos if not photo.paired_jpeg)


def folders(
    root: str | os.PathLike[str], start: Path | None = None, deep: bool = True
) -> Iterator[Folder]:
    """Yield each folder of the tree, or of its part from `start`, that may hold photos.

    Links are followed as far as `links.may_follow` allows, and each real folder is visited once.
    A folder that cannot be listed is logged and passed over, `root` itself included: an unmounted
    drive looks just like that.
    """
    root = Path(root)
    top, start = links.real(root), start or root
    seen = {top, links.real(start)}
    waiting = [(start, links.real(start))] if _is_reached(root, start) else []
    while waiting:
        path, real = waiting.pop()
        if links.real(path) != real:  # It was swapped for a link while it waited.
            continue
        files, children, linked = _entries(path)
        if _CACHE_TAG in files and path != root:
            continue
        parts = (top.name, *path.relative_to(root).parts)
        files = files if holds_photos(parts) else []
        children = [name for name in children if is_entered((*parts, name))]
        refused = [
            name
            for name in sorted(linked.intersection([*files, *children]) if linked else ())
            if not name.startswith(".") and not links.may_follow(path / name, top)
        ]
        if refused:
            files, children = (sorted({*names}.difference(refused)) for names in (files, children))
        yield Folder(path, *sort_out(files), refused)
        wanted = []
        for name in children if deep else ():
            real = links.real(path / name)
            if real not in seen and _is_followed(path / name, real, top):
                seen.add(real)
                wanted.append((path / name, real))
        waiting += reversed(wanted)


def sort_out(names: Iterable[str]) -> tuple[list[Photo], Counter[str]]:
    """Return the photos among one folder's files, and how many others have each suffix."""
    shots: dict[str, dict[str, str]] = defaultdict(dict)
    found, sidecars, jsons, skipped = [], {}, {}, Counter[str]()
    for name in sorted(names):
        stem, suffix = _split(name)
        if (name.startswith(".") and suffix != ICLOUD) or name.lower() in _JUNK_FILES:
            continue
        if suffix in SUFFIXES:
            shots[stem][suffix] = name
            found.append((name, stem, suffix))
        elif suffix == ".xmp":
            sidecars[stem] = name
        elif suffix not in _JUNK_SUFFIXES:
            skipped[suffix] += 1
            if suffix == ".json":
                jsons[name.lower()] = name
    photos = []
    for name, stem, suffix in found:
        if len(shots[stem]) == 1 and not jsons:  # As most are, and a rescan meets every file.
            photos.append(Photo(name, sidecars.get(stem + suffix) or sidecars.get(stem)))
            continue
        twins = [shots[stem].get(kind) for kind in _TWINS] if suffix in raw.SUFFIXES else []
        sidecar = sidecars.get(stem + suffix) or sidecars.get(stem)
        others = tuple(other for other in shots[stem].values() if other != name)
        takeouts = map(jsons.get, takeout.json_names(name.lower())) if jsons else ()
        jpeg, json = next(filter(None, twins), None), next(filter(None, takeouts), None)
        photos.append(Photo(name, sidecar, jpeg, others, json))
    return photos, skipped - Counter({".json": len({x.takeout for x in photos} - {None})})


def is_entered(parts: Sequence[str]) -> bool:
    """Return whether to look into a folder, given the names from the root's down to its own."""
    name, above = parts[-1].lower(), [part.lower() for part in parts[-3:-1]]
    if name.startswith(".") or name in _JUNK_FOLDERS or name.endswith(_CACHE_SUFFIXES):
        return False
    if above and above[-1] == "captureone":
        return not name.startswith(("cache", "settings"))
    # Lightroom's library has a folder for each account in between.
    in_library = above and above[-1].endswith(_LIBRARIES)
    return name in _ORIGINALS or not (in_library or _ends(above[:-1], ".lrlibrary"))


def holds_photos(parts: Sequence[str]) -> bool:
    """Return whether a folder's own files may be photos. A photo library's are its database."""
    return not (parts[-1].lower().endswith(_LIBRARIES) or _ends(parts[-2:], ".lrlibrary"))


def _ends(names: Sequence[str], suffix: str) -> bool:
    return any(name.lower().endswith(suffix) for name in names)


def _split(name: str) -> tuple[str, str]:
    """Return a file name's stem and suffix, in lower case."""
    stem, dot, suffix = name.lower().rpartition(".")
    return (stem, dot + suffix) if dot else (suffix, "")


def _is_followed(path: Path, real: Path, top: Path) -> bool:
    """Return whether to enter the folder at `path`, which may be a link to `real`.

    A link into the tree would rename its photos, and one above it would leave it.
    """
    if real == links.real(path.parent) / path.name:
        return True
    return not (real.is_relative_to(top) or real in top.parents) and links.may_follow(path, top)


def _is_reached(root: Path, start: Path) -> bool:
    """Return whether a walk from the root would come to `start`."""
    top = links.real(root)
    parts, path = [top.name], root
    for name in start.relative_to(root).parts:
        tagged = path != root and os.path.exists(path / _CACHE_TAG)  # noqa: PTH110
        parts, path = [*parts, name], path / name
        if tagged or not is_entered(parts) or not _is_followed(path, links.real(path), top):
            return False
    return True


def _entries(path: Path) -> tuple[list[str], list[str], set[str]]:
    """Return the names of a folder's files, of its folders in order, and of the links among both.

    Pipes and the like are left out. The listing says which are links, without a further call.
    """
    files, children, linked = [], [], set()
    try:
        with os.scandir(path) as entries:
            for entry in entries:
                try:
                    if entry.is_symlink():
                        linked.add(entry.name)
                    if entry.is_file():
                        files.append(entry.name)
                    elif entry.is_dir():
                        children.append(entry.name)
                except OSError:  # A link to itself, or to what may not be looked at.
                    continue
    except OSError as error:
        log.warning("Skipping %s: %s", error.filename, error.strerror)
    return files, sorted(children), linked
