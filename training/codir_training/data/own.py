"""A user's own labels: a folder per class, or a table of files."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from codir.errors import InvalidInput
from codir.runtime import walk
from codir.runtime.labels import label_key
from codir.runtime.manifest import Label
from codir_training.data.photos import Photo, PhotoSet

_FILE = ("file", "filename", "filepath", "path", "image", "photo")
_LABELS = ("labels", "label", "tags", "tag", "classes", "class")
_CAPTION = ("caption", "captions", "description")


def read_folders(folder: Path) -> PhotoSet:
    """Each subfolder is a label for every photo below it. A photo has exactly one."""
    paths = list(walk.photos(folder))
    photos = [
        Photo(path, (_tidy(path.relative_to(folder).parts[0]),))
        for path in paths
        if path.parent != folder
    ]
    if not photos:
        raise InvalidInput(
            f"{folder} has no subfolders with photos. Put each label's photos in a folder named "
            "after it, or name a CSV file that lists them."
        )
    loose = [f"{path} is in no label's folder." for path in paths if path.parent == folder]
    return PhotoSet(folder.resolve().name, photos, _labels(photos), exclusive=True, skipped=loose)


def read_list(path: Path) -> PhotoSet:
    """A row names a file, its labels, and perhaps a caption. A file may have several rows."""
    from codir.tabular.cells import read_cells

    header, rows = read_cells(path.read_bytes(), path.name)
    file, labels, caption = (_column(header, names) for names in (_FILE, _LABELS, _CAPTION))
    if file is None or labels is None:
        raise InvalidInput(
            f"{path.name} needs the columns 'file' and 'labels', and has: {', '.join(header)}."
        )
    found: dict[Path, list[list[str]]] = defaultdict(list)
    for row in rows:
        if row[file].strip():
            found[path.parent / row[file].strip().replace("\\", "/")].append(row)
    photos = [
        Photo(
            photo,
            labels=tuple(_split(row[labels] for row in its_rows)),
            captions=tuple(x[caption] for x in its_rows if caption is not None and x[caption]),
        )
        for photo, its_rows in found.items()
    ]
    return PhotoSet(path.name, photos, _labels(photos))


def _column(header: list[str], names: tuple[str, ...]) -> int | None:
    keys = [label_key(name) for name in header]
    return next((keys.index(name) for name in names if name in keys), None)


def _split(cells: Iterable[str]) -> list[str]:
    names = (_tidy(name) for cell in cells for name in re.split("[;,|\n]", cell))
    return [name for name in names if label_key(name)]


def _tidy(name: str) -> str:
    """Composed, since macOS keeps accents apart in folder names, and always valid text."""
    text = name.encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFC", text).split())


def _labels(photos: list[Photo]) -> list[Label]:
    """Spellings that the service cannot tell apart are one label, spelled as it first came."""
    first = {label_key(name): name for photo in reversed(photos) for name in photo.labels}
    return [Label(name=first[key]) for key in sorted(first)]
