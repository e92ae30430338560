"""A backup: one zip file with a snapshot of the database and the folders that go with it.

The index is left out, since the records rebuild it anywhere.
"""

import json
import shutil
import uuid
import zipfile
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from codir.errors import InvalidInput, Unavailable
from codir.files import replacing, sync
from codir.formats import Format
from codir.settings import Settings
from codir.store.backup import integrity, transfer
from codir.store.backup.scratch import BACKUP, IN_USE, RESTORE, scratch
from codir.store.blobs.choice import TABLES
from codir.store.databases import data_folder
from codir.store.databases.choice import open_database
from codir.store.databases.data_folder import CLAIMED, FILE_NAME, first_taken
from codir.store.databases.interface import BUNDLES
from codir.store.databases.sqlite import SqliteDatabase
from codir.store.records import jobs

BACKUP_FORMAT = Format[Path]()  # The zip's own layout. What it holds has versions of its own.
_MANIFEST = "codir-backup.json"
_ZIP = "backup.zip"
_FOLDERS = BUNDLES, TABLES


def pack(settings: Settings, file: Path) -> int:
    """Write a checked backup to `file`, and return its number of images.

    The file appears, or replaces an earlier backup, only once it is complete.
    """
    if file.exists() and not _is_backup(file):
        raise InvalidInput(f"{file} exists and is not a backup. Name a new file.")
    try:
        with scratch(file.parent, BACKUP) as work:
            total, bundle = (_copy_server if settings.database_url else _copy_folder)(
                settings, work
            )
            integrity.check_models(work, bundle)
            _zip(work)
            with replacing(file) as draft:
                (work / _ZIP).replace(draft)
    except integrity.Damaged as error:
        raise Unavailable(
            f"The data in {settings.place} is damaged ({error}), so {file} was left as it was. "
            "Restore the last backup into a new folder. If only a model is damaged, take that "
            "from the backup, which is a zip file. A table model can also be deleted."
        ) from error
    except OSError as error:
        raise Unavailable(
            f"Cannot write the backup {file}: {error.strerror}. The collection is unharmed. "
            "The backup's folder must be writable, with room for twice the database."
        ) from error
    return total


def _copy_folder(settings: Settings, work: Path) -> tuple[int, str | None]:
    """Copy a data folder into `work`. Return its number of images, and its model's id."""
    data_dir = settings.data_dir
    if not any((data_dir / name).exists() for name in [FILE_NAME, *_FOLDERS]):
        raise InvalidInput(f"There is nothing to back up in {data_dir}. Check --data-dir.")
    # A service of an older release may be running on it. Only the snapshot is migrated.
    with closing(SqliteDatabase(data_dir, migrate=False)) as database:
        database.copy_to(work / FILE_NAME)
        integrity.check_database(work)
        with closing(SqliteDatabase(work, keep_old=False)) as copy, copy.read() as records:
            total, bundle = records.tally("image"), records.fact("bundle")
        for path in [*data_dir.glob(f"{BUNDLES}/{bundle}/*"), *data_dir.glob(f"{TABLES}/[!.]*")]:
            target = work / path.relative_to(data_dir)
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # Deleted since it was listed.
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, target)
        with database.read() as records:
            if records.fact("bundle") != bundle:  # Then the old one may be gone.
                raise Unavailable("The collection changed its model. Back it up again.")
    return total, bundle


def _copy_server(settings: Settings, work: Path) -> tuple[int, str | None]:
    """Copy PostgreSQL's collection into `work`. Return its number of images, and its model's id."""
    with closing(open_database(settings)) as database, database.read() as records:
        if transfer.is_empty(records, _FOLDERS):
            raise InvalidInput(
                f"There is nothing to back up in {settings.place}. Check CODIR_DATABASE_URL."
            )
        transfer.to_folder(records, work, _FOLDERS)
        return records.tally("image"), records.fact("bundle")


def _zip(work: Path) -> None:
    """Pack the copy in `work` into one file there, which only its owner can read."""
    (work / _ZIP).touch(mode=0o600)
    # Stored as they are: previews and factors do not compress.
    with zipfile.ZipFile(work / _ZIP, "w", strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format_version": BACKUP_FORMAT.version}))
        for path in [work / FILE_NAME, *sorted(p for f in _FOLDERS for p in (work / f).rglob("*"))]:
            archive.write(path, path.relative_to(work))


def unpack(file: Path, settings: Settings) -> None:
    """Fill a data folder or a database that holds nothing yet. An old collection is migrated."""
    _check_version(file)
    data_dir = settings.data_dir
    try:
        data_folder.create(data_dir)
        with scratch(data_dir, RESTORE) as work:
            (_unpack_to_database if settings.database_url else _unpack_to_folder)(
                file, settings, work
            )
    except integrity.Damaged as error:
        raise InvalidInput(
            f"{file} is damaged ({error}), so nothing was restored. Copy it again, or take an "
            "earlier backup. A damaged table model can be deleted from the zip file."
        ) from error
    except OSError as error:
        raise Unavailable(f"Cannot restore into {data_dir}: {error.strerror}.") from error


def _unpack_to_folder(file: Path, settings: Settings, work: Path) -> None:
    """Extract a backup into `work`, and move it into the data folder without overwriting."""
    data_dir = settings.data_dir
    _check_free(data_dir, [FILE_NAME, *CLAIMED])
    _extract(file, work)
    names = [path.name for path in work.iterdir() if path.suffix != ".lock"]
    _check_free(data_dir, names)
    for path in work.rglob("*"):
        if path.suffix != ".lock":
            sync(path)
    # The database goes last: with it, the folder is a collection.
    for entry in sorted(names, key=FILE_NAME.__eq__):
        data_folder.make_private(work / entry)
        (work / entry).replace(data_dir / entry)
    sync(data_dir)


def _unpack_to_database(file: Path, settings: Settings, work: Path) -> None:
    """Extract a backup into `work`, and copy it into an empty PostgreSQL in one transaction."""
    with closing(open_database(settings)) as database, database.write() as records:
        if not transfer.is_empty(records, _FOLDERS):
            raise InvalidInput(
                f"{settings.place} already holds a collection or table models, and a restore "
                "overwrites nothing. Name a new database, and restore before a service starts."
            )
        _extract(file, work)
        transfer.from_folder(work, records, _FOLDERS)


def _extract(file: Path, work: Path) -> None:
    """Unpack a backup into `work`, check it, and migrate it."""
    try:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(work, set(archive.namelist()) - {_MANIFEST, IN_USE})
    except integrity.ZIP_ERRORS as error:
        raise integrity.Damaged(error) from error
    integrity.check_database(work)
    with closing(SqliteDatabase(work, keep_old=False)) as database, database.write() as records:
        integrity.check_models(work, records.fact("bundle"))
        # A new id, so that the copy never touches the original's points on a server.
        records.set_fact("id", uuid.uuid4().hex)
        records.set_fact("index", "")
        jobs.remove_those_of_hosts(records)


def _check_free(data_dir: Path, names: Sequence[str]) -> None:
    """Raise InvalidInput if the data folder holds anything under one of `names`."""
    if name := first_taken(data_dir, names):
        raise InvalidInput(
            f"{data_dir} already holds {name}, and a restore overwrites nothing. "
            "Name an empty folder with --data-dir."
        )


def _is_backup(file: Path) -> bool:
    return zipfile.is_zipfile(file) and zipfile.Path(file, _MANIFEST).exists()


def _check_version(file: Path) -> None:
    """Raise InvalidInput unless the file is a backup in a format that this release reads."""
    try:
        with zipfile.ZipFile(file) as archive:
            version = int(json.loads(archive.read(_MANIFEST))["format_version"])
    except OSError as error:
        raise InvalidInput(f"Cannot read {file}: {error.strerror}.") from error
    except (*integrity.ZIP_ERRORS, KeyError, TypeError, ValueError) as error:
        raise InvalidInput(
            f"{file} is not a file that `codir backup` wrote, or it is cut short."
        ) from error
    BACKUP_FORMAT.check(version, str(file))
