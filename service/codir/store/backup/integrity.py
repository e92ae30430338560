"""Finding damage in what a backup holds, before it is packed and after it is unpacked."""

import hashlib
import json
import sqlite3
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from codir.store.blobs.choice import TABLES
from codir.store.databases.data_folder import FILE_NAME
from codir.store.databases.interface import BUNDLES

# A changed byte in a zip's directory can name another compression, or a password: RuntimeError.
ZIP_ERRORS = (zipfile.BadZipFile, EOFError, zlib.error, RuntimeError, UnicodeDecodeError)


class Damaged(Exception):
    """A file is not as it was written. The message begins with its path in the data folder."""


def check_database(folder: Path) -> None:
    """Raise Damaged unless every page and index of the folder's SQLite file is in order."""
    try:
        with closing(sqlite3.connect(folder / FILE_NAME)) as db:
            (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
            (version,) = db.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise OSError(None, str(error)) from error
        raise Damaged(f"{FILE_NAME}: {error}") from error
    if verdict != "ok":
        raise Damaged(f"{FILE_NAME}: {verdict.splitlines()[-1]}")
    if not version:
        raise Damaged(f"{FILE_NAME}: it is empty")


def check_tables(folder: Path) -> None:
    """Raise Damaged unless the table models of the collection in `folder` are whole."""
    for path in folder.glob(f"{TABLES}/*.model"):
        try:
            with zipfile.ZipFile(path) as model:
                if member := model.testzip():
                    raise zipfile.BadZipFile(f"{member} has changed")
        except (*ZIP_ERRORS, OSError) as error:
            raise Damaged(f"{TABLES}/{path.name}: {error}") from error


def check_bundle(folder: Path, bundle: str | None) -> None:
    """Raise Damaged unless a data folder's model `bundle` matches its checksums."""
    if bundle and not _is_whole(folder / BUNDLES / bundle):
        raise Damaged(f"{BUNDLES}/{bundle}: a file is missing or has changed")


def _is_whole(bundle: Path) -> bool:
    """Return whether a model's folder has the files that its manifest lists."""
    try:
        files = json.loads((bundle / "manifest.json").read_bytes())["files"]
        return all(_sha256(bundle / Path(name).name) == files[name] for name in files)
    except (FileNotFoundError, ValueError, KeyError):
        return False


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
