"""A backup's file: a zip of a data folder, with a manifest that names the collections in it.

The indexes are left out, since the records rebuild them anywhere. So is the registry, so that a
restore cannot revive a revoked key.
"""

import json
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from codir.errors import InvalidInput
from codir.formats import Format
from codir.store.backup import integrity
from codir.store.blobs.choice import TABLES
from codir.store.collection_ref import DEFAULT, CollectionRef, checked_name
from codir.store.databases.data_folder import FILE_NAME
from codir.store.databases.interface import BUNDLES

MANIFEST = "codir-backup.json"


def _to_version_2(manifest: dict[str, Any]) -> None:
    """Version 1 held one collection, which is the default one."""
    manifest["collections"] = {DEFAULT.name: DEFAULT.id}


BACKUP_FORMAT = Format([_to_version_2])  # The zip's layout. What it holds has versions of its own.


def write(file: Path, folder: Path, refs: Sequence[CollectionRef]) -> None:
    """Pack some collections of a folder, and its models, into a file for its owner alone."""
    manifest = {
        "format_version": BACKUP_FORMAT.version,
        "collections": {ref.name: ref.id for ref in refs},
    }
    paths = sorted((folder / BUNDLES).rglob("*"))
    for own in (folder / ref.path for ref in refs):
        paths += [own / FILE_NAME, *sorted((own / TABLES).rglob("*"))]
    file.touch(mode=0o600)
    # Stored as they are: previews and factors do not compress.
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest))
        for path in paths:
            archive.write(path, path.relative_to(folder))


def extract(file: Path, folder: Path, refs: Sequence[CollectionRef]) -> None:
    """Unpack some collections, and the models, into a folder. Raises `integrity.Damaged`."""
    own = (str(ref.path / name) for ref in refs for name in (FILE_NAME, f"{TABLES}/"))
    wanted = (f"{BUNDLES}/", *own)
    try:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder, [x for x in archive.namelist() if x.startswith(wanted)])
    except integrity.ZIP_ERRORS as error:
        raise integrity.Damaged(error) from error


def is_backup(file: Path) -> bool:
    return zipfile.is_zipfile(file) and zipfile.Path(file, MANIFEST).exists()


def collections_in(file: Path) -> dict[str, CollectionRef]:
    """Return a backup's collections by name. Raise InvalidInput unless this release reads it."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(MANIFEST))
        BACKUP_FORMAT.migrate(manifest, int(manifest["format_version"]), str(file))
        ids = dict(manifest["collections"])
        if not all(re.fullmatch("([0-9a-f]{32})?", id) for id in ids.values()):
            raise ValueError("an id is a folder's name")
        return {name: CollectionRef(checked_name(name), id) for name, id in ids.items()}
    except InvalidInput:
        raise
    except OSError as error:
        raise InvalidInput(f"Cannot read {file}: {error.strerror}.") from error
    except (*integrity.ZIP_ERRORS, KeyError, TypeError, ValueError) as error:
        raise InvalidInput(
            f"{file} is not a file that `codir backup` wrote, or it is cut short."
        ) from error
