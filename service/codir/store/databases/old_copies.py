"""The SQLite file as it was before a migration, kept for a while as a way back."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

DAYS = 30
_NAME = "collection.format-{}.sqlite"


def path_of(folder: Path, version: int) -> Path:
    """Return where a data folder keeps the collection as it was in format `version`."""
    return folder / _NAME.format(version)


def remove_expired(folder: Path) -> None:
    """Remove the copies that are older than `DAYS`."""
    for path in folder.glob(_NAME.format("[0-9]")):
        with suppress(OSError):  # Another process came first.
            if time.time() - path.stat().st_mtime > DAYS * 24 * 3600:
                path.unlink()


def bundle_ids(folder: Path) -> set[str]:
    """Return the ids of the models without which the copies would not open."""
    ids = set()
    for path in folder.absolute().glob(_NAME.format("[0-9]")):
        uri = f"{path.as_uri()}?immutable=1"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
            ids |= {id for (id,) in db.execute("SELECT value FROM facts WHERE name = 'bundle'")}
    return ids
