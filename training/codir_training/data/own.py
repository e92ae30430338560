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
from codir.tabular.files import read_table
from codir.tabular.table import Table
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
    table = read_table(path.read_bytes(), path.name, expected=["file", "labels"])
    files, labels, captions = (_column(table, names) for names in (_FILE, _LABELS, _CAPTION))
    if files is None or labels is None:
        raise InvalidInput(
            f"{path.name} needs the columns 'file' and 'labels', "
            f"and has: {', '.join(table.header)}."
        )
    rows = defaultdict(list)
    for row, file in enumerate(files):
        if file:
            rows[path.parent / file.replace("\\", "/")].append(row)
    photos = [
        Photo(
            photo,
            labels=tuple(_split(labels[row] for row in its_rows)),
            captions=tuple(captions[row] for row in its_rows if captions and captions[row]),
        )
        for photo, its_rows in rows.items()
    ]
    unnamed = [
        f"Row {n} names no file." for n, x in zip(table.row_numbers, files, strict=True) if not x
    ]
    return PhotoSet(path.name, photos, _labels(photos), skipped=unnamed)


def _column(table: Table, names: tuple[str, ...]) -> list[str] | None:
    for name in names:
        if (column := table.find(name)) is not None:
            return [cell or "" for cell in table.values(column).to_pylist()]
    return None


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
