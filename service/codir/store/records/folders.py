"""Counting some of the images by folder. For all of them, the tallies have the counts."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from sqlalchemy import select

from codir.store import metadata
from codir.store.records.queries import Records
from codir.store.records.schema import images, sources
from codir.store.records.statements import among

_OF_FILES = select(sources.c.number, sources.c.folder, sources.c.root).where(
    among(sources.c.number)
)
_WITH_USERS_FOLDER = select(images.c.number, images.c.given).where(
    among(images.c.number), images.c.given.contains('"folder"')
)


def counts(records: Records, numbers: Sequence[int]) -> Counter[str]:
    """Return how many of these images each folder matches, as `Record.filterable` has it.

    It reads only the columns that say so, since a whole record takes far longer.
    """
    folders: dict[int, list[str]] = defaultdict(list)
    for number, folder, root in records.db.execute(_OF_FILES, {"among": numbers}):
        folders[number] += [folder, PurePath(root).name] if root else [folder]
    values = {number: {"folder": names} for number, names in folders.items()}
    for number, stored in records.db.execute(_WITH_USERS_FOLDER, {"among": numbers}):
        if "folder" in (user_metadata := json.loads(stored)):
            values[number] = user_metadata
    return Counter(folder for each in values.values() for folder in metadata.folders(each))
