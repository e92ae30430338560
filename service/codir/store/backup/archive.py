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
from codir.store.backup.scratch import BACKUP, IN_USE, RESTORE, scratch
from codir.store.records.data_folder import CLAIMED, FILE_NAME, first_taken
from codir.store.records.database import Database

BACKUP_FORMAT = Format[Path]()  # The zip's own layout. What it holds has versions of its own.
_MANIFEST = "codir-backup.json"


def pack(data_dir: Path, file: Path, folders: Sequence[str]) -> int:
    """Returns the number of images. The file appears only once it is complete."""
    if not any((data_dir / name).exists() for name in [FILE_NAME, *folders]):
        raise InvalidInput(f"There is nothing to back up in {data_dir}. Check --data-dir.")
    if file.exists() and not _is_backup(file):
        raise InvalidInput(f"{file} exists and is not a backup. Name a new file.")
    try:
        with (
            scratch(file.parent, BACKUP) as work,
            # A service of an older release may be running on it. Only the snapshot is migrated.
            closing(Database(data_dir, migrate=False)) as database,
        ):
            database.copy_to(work / FILE_NAME)
            with closing(Database(work)) as snapshot, snapshot.read() as records:
                total, bundle = records.tally("image"), records.fact("bundle")
            _zip(work / "backup.zip", work / FILE_NAME, data_dir, folders)
            with database.read() as records:
                if records.fact("bundle") != bundle:  # Then the old one may be gone.
                    raise Unavailable("The collection changed its model. Back it up again.")
            with replacing(file) as draft:
                (work / "backup.zip").replace(draft)
    except OSError as error:
        raise Unavailable(
            f"Cannot write the backup {file}: {error.strerror}. The collection is unharmed. "
            "The backup's folder must be writable, with room for twice the database."
        ) from error
    return total


def _zip(file: Path, snapshot: Path, data_dir: Path, folders: Sequence[str]) -> None:
    # Stored as they are: previews and factors do not compress.
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format_version": BACKUP_FORMAT.version}))
        archive.write(snapshot, FILE_NAME)
        for path in sorted(p for f in folders for p in (data_dir / f).rglob("[!.]*")):
            with suppress(FileNotFoundError):  # Deleted since it was listed.
                archive.write(path, path.relative_to(data_dir))


def unpack(file: Path, data_dir: Path) -> None:
    """Fill a data folder that holds nothing of the backup's yet. An old collection is migrated."""
    _check_version(file)
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        _check_free(data_dir, [FILE_NAME, *CLAIMED])
        with scratch(data_dir, RESTORE) as work:
            with zipfile.ZipFile(file) as archive:
                archive.extractall(work, set(archive.namelist()) - {_MANIFEST, IN_USE})
            if not (work / FILE_NAME).is_file():
                raise zipfile.BadZipFile(f"it lacks {FILE_NAME}")
            with closing(Database(work)) as database, database.write() as records:
                # A new id, so that the copy never touches the original's points on a server.
                records.set_fact("id", uuid.uuid4().hex)
                records.set_fact("index", "")
            names = [path.name for path in work.iterdir() if path.suffix != ".lock"]
            _check_free(data_dir, names)
            for path in work.rglob("*"):
                if path.suffix != ".lock":
                    sync(path)
            # The database goes last: with it, the folder is a collection.
            for entry in sorted(names, key=FILE_NAME.__eq__):
                (work / entry).replace(data_dir / entry)
            sync(data_dir)
    except (zipfile.BadZipFile, EOFError) as error:
        raise InvalidInput(f"{file} is damaged ({error}). Copy it again.") from error
    except OSError as error:
        raise Unavailable(f"Cannot restore into {data_dir}: {error.strerror}.") from error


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
