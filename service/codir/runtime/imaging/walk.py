"""Find the photos in a folder tree, among everything else that collects there."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

log = logging.getLogger(__name__)

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".avif"}
    | {".heic", ".heif", ".hif", ".gif", ".tif", ".tiff", ".bmp"}
)
# Thumbnails, snapshots and bins of Synology, QNAP, Windows and macOS's zip files.
_JUNK_FOLDERS = frozenset(
    {"@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "__macosx"}
    | {"$recycle.bin", "system volume information", "lost+found"}
)


def photos(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Every photo under `folder` by name, a folder's own files before its subfolders.

    Links are followed, and each real folder is visited once. A folder that cannot be listed is
    logged and passed over, `folder` itself included: an unmounted drive looks just like that.
    """
    root = Path(folder).resolve()
    seen = {root}
    for parent, folders, files in os.walk(folder, onerror=_skip, followlinks=True):
        for name in sorted(files):
            path = Path(parent, name)
            # os.path.isfile, because Path.is_file raises where permission is lacking.
            if name[0] != "." and path.suffix.lower() in SUFFIXES and os.path.isfile(path):  # noqa: PTH113
                yield path
        wanted = []
        for name in sorted(folders):
            if name[0] == "." or name.lower() in _JUNK_FOLDERS:
                continue
            real = Path(parent, name).resolve()
            is_link = real != Path(parent).resolve() / name
            # A link into the tree would rename its photos, and one above it would leave it.
            if real in seen or (is_link and (root in real.parents or real in root.parents)):
                continue
            seen.add(real)
            wanted.append(name)
        folders[:] = wanted


def _skip(error: OSError) -> None:
    log.warning("Skipping %s: %s", error.filename, error.strerror)
