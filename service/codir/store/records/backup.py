"""A backup: one zip file with a snapshot of the database and the folders that go with it.

The index is left out, since the records rebuild it anywhere.
"""

import json
import tempfile
import uuid
import zipfile
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from codir.errors import InvalidInput, Unavailable
from codir.files import replacing
from codir.store.records.database import CLAIMED, FILE_NAME, Database, first_taken

VERSION = 1
_MANIFEST = "codir-backup.json"


def pack(data_dir: Path, file: Path, folders: Sequence[str]) -> int:
    """Returns the number of images. The file appears only once it is complete."""
    if not any((data_dir / name).exists() for name in [FILE_NAME, *folders]):
        raise InvalidInput(f"There is nothing to back up in {data_dir}. Check --data-dir.")
    if file.exists() and not _is_backup(file):
        raise InvalidInput(f"{file} exists and is not a backup. Name a new file.")
    try:
        with tempfile.TemporaryDirectory(prefix=".codir-", dir=file.parent) as name:
            scratch = Path(name)
            with closing(Database(data_dir)) as database:
                database.copy_to(scratch / FILE_NAME)
            with closing(Database(scratch)) as snapshot, snapshot.read() as records:
                total, bundle = records.tally("image"), records.fact("bundle")
            # Stored as they are: previews and factors do not compress.
            with (
                replacing(file) as draft,
                zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive,
            ):
                archive.writestr(_MANIFEST, json.dumps({"format_version": VERSION}))
                archive.write(scratch / FILE_NAME, FILE_NAME)
                for path in sorted(p for f in folders for p in (data_dir / f).rglob("[!.]*")):
                    with suppress(FileNotFoundError):  # Deleted since it was listed.
                        archive.write(path, path.relative_to(data_dir))
                with closing(Database(data_dir)) as database, database.read() as records:
                    if records.fact("bundle") != bundle:  # Then the old one may be gone.
                        raise Unavailable("The collection changed its model. Back it up again.")
    except OSError as error:
        raise Unavailable(f"Cannot write the backup {file}: {error.strerror}.") from error
    return total


def unpack(file: Path, data_dir: Path) -> None:
    """Fill a data folder that holds nothing of the backup's yet."""
    _check_version(file)
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        _check_free(data_dir, [FILE_NAME, *CLAIMED])
        with tempfile.TemporaryDirectory(prefix=".restore-", dir=data_dir) as name:
            scratch = Path(name)
            with zipfile.ZipFile(file) as archive:
                archive.extractall(scratch, set(archive.namelist()) - {_MANIFEST})
            if not (scratch / FILE_NAME).is_file():
                raise zipfile.BadZipFile(f"it lacks {FILE_NAME}")
            with closing(Database(scratch)) as database, database.write() as records:
                # A new id, so that the copy never touches the original's points on a server.
                records.set_fact("id", uuid.uuid4().hex)
                records.set_fact("index", "")
            names = sorted((path.name for path in scratch.iterdir()), key=FILE_NAME.__eq__)
            _check_free(data_dir, names)
            for entry in names:  # The database goes last: with it, the folder is a collection.
                (scratch / entry).replace(data_dir / entry)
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
    if version > VERSION:
        raise InvalidInput(f"{file} was written by a newer codir. Upgrade codir to restore it.")
