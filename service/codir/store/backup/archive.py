"""A backup: one zip file with a snapshot of the database and the folders that go with it.

The index is left out, since the records rebuild it anywhere.
"""

import json
import uuid
import zipfile
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from codir.errors import InvalidInput, Unavailable
from codir.files import replacing, sync
from codir.formats import Format
from codir.settings import Settings
from codir.store.backup import transfer
from codir.store.backup.scratch import BACKUP, IN_USE, RESTORE, scratch
from codir.store.databases.choice import open_database
from codir.store.databases.data_folder import CLAIMED, FILE_NAME, first_taken
from codir.store.databases.interface import BUNDLES
from codir.store.databases.sqlite import SqliteDatabase
from codir.store.shelves.choice import TABLES

BACKUP_FORMAT = Format[Path]()  # The zip's own layout. What it holds has versions of its own.
_MANIFEST = "codir-backup.json"
_ZIP = "backup.zip"
_FOLDERS = BUNDLES, TABLES


def pack(settings: Settings, file: Path) -> int:
    """Returns the number of images. The file appears only once it is complete."""
    if file.exists() and not _is_backup(file):
        raise InvalidInput(f"{file} exists and is not a backup. Name a new file.")
    try:
        with scratch(file.parent, BACKUP) as work:
            total = (_pack_database if settings.database_url else _pack_folder)(settings, work)
            with replacing(file) as draft:
                (work / _ZIP).replace(draft)
    except OSError as error:
        raise Unavailable(
            f"Cannot write the backup {file}: {error.strerror}. The collection is unharmed. "
            "The backup's folder must be writable, with room for twice the database."
        ) from error
    return total


def _pack_folder(settings: Settings, work: Path) -> int:
    data_dir = settings.data_dir
    if not any((data_dir / name).exists() for name in [FILE_NAME, *_FOLDERS]):
        raise InvalidInput(f"There is nothing to back up in {data_dir}. Check --data-dir.")
    # A service of an older release may be running on it. Only the snapshot is migrated.
    with closing(SqliteDatabase(data_dir, migrate=False)) as database:
        database.copy_to(work / FILE_NAME)
        with closing(SqliteDatabase(work)) as snapshot, snapshot.read() as records:
            total, bundle = records.tally("image"), records.fact("bundle")
        _zip(work, data_dir)
        with database.read() as records:
            if records.fact("bundle") != bundle:  # Then the old one may be gone.
                raise Unavailable("The collection changed its model. Back it up again.")
    return total


def _pack_database(settings: Settings, work: Path) -> int:
    with closing(open_database(settings)) as database, database.read() as records:
        if transfer.is_empty(records, _FOLDERS):
            raise InvalidInput(
                f"There is nothing to back up in {settings.place}. Check CODIR_DATABASE_URL."
            )
        transfer.to_folder(records, work, _FOLDERS)
        total = records.tally("image")
    _zip(work, work)
    return total


def _zip(work: Path, data_dir: Path) -> None:
    # Stored as they are: previews and factors do not compress.
    with zipfile.ZipFile(work / _ZIP, "w", strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format_version": BACKUP_FORMAT.version}))
        archive.write(work / FILE_NAME, FILE_NAME)
        for path in sorted(p for f in _FOLDERS for p in (data_dir / f).rglob("[!.]*")):
            with suppress(FileNotFoundError):  # Deleted since it was listed.
                archive.write(path, path.relative_to(data_dir))


def unpack(file: Path, settings: Settings) -> None:
    """Fill a data folder or a database that holds nothing yet. An old collection is migrated."""
    _check_version(file)
    data_dir = settings.data_dir
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        with scratch(data_dir, RESTORE) as work:
            (_unpack_to_database if settings.database_url else _unpack_to_folder)(
                file, settings, work
            )
    except (zipfile.BadZipFile, EOFError) as error:
        raise InvalidInput(f"{file} is damaged ({error}). Copy it again.") from error
    except OSError as error:
        raise Unavailable(f"Cannot restore into {data_dir}: {error.strerror}.") from error


def _unpack_to_folder(file: Path, settings: Settings, work: Path) -> None:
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
        (work / entry).replace(data_dir / entry)
    sync(data_dir)


def _unpack_to_database(file: Path, settings: Settings, work: Path) -> None:
    with closing(open_database(settings)) as database, database.write() as records:
        if not transfer.is_empty(records, _FOLDERS):
            raise InvalidInput(
                f"{settings.place} already holds a collection or table models, and a restore "
                "overwrites nothing. Name a new database, and restore before a service starts."
            )
        _extract(file, work)
        transfer.from_folder(work, records, _FOLDERS)


def _extract(file: Path, work: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        archive.extractall(work, set(archive.namelist()) - {_MANIFEST, IN_USE})
    if not (work / FILE_NAME).is_file():
        raise zipfile.BadZipFile(f"it lacks {FILE_NAME}")
    with closing(SqliteDatabase(work)) as database, database.write() as records:
        # A new id, so that the copy never touches the original's points on a server.
        records.set_fact("id", uuid.uuid4().hex)
        records.set_fact("index", "")


def _check_free(data_dir: Path, names: Sequence[str]) -> None:
    if name := first_taken(data_dir, names):
        raise InvalidInput(
            f"{data_dir} already holds {name}, and a restore overwrites nothing. "
            "Name an empty folder with --data-dir."
        )


def _is_backup(file: Path) -> bool:
    return zipfile.is_zipfile(file) and zipfile.Path(file, _MANIFEST).exists()


def _check_version(file: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            version = int(json.loads(archive.read(_MANIFEST))["format_version"])
    except OSError as error:
        raise InvalidInput(f"Cannot read {file}: {error.strerror}.") from error
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InvalidInput(
            f"{file} is not a file that `codir backup` wrote, or it is cut short."
        ) from error
    BACKUP_FORMAT.check(version, str(file))
