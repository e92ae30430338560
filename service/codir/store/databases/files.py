"""Files inside PostgreSQL, under the paths that they would have in a data folder."""

import uuid
from itertools import count
from pathlib import Path
from typing import IO

from sqlalchemy import Column, Connection, Integer, LargeBinary, MetaData, Table, delete, select

from codir.store.databases.interface import SCHEMA
from codir.store.records.schema import Text, required

_PIECE_BYTES = 8 * 2**20  # A value holds 1 GB at most, and is read whole.

FILES = Table(
    "files",
    MetaData(),
    Column("path", Text, primary_key=True),
    Column("piece", Integer, primary_key=True),
    required("stamp", Text),  # New each time that the file is written.
    required("content", LargeBinary),
    schema=SCHEMA,  # One table serves every collection.
)


def put(db: Connection, path: str, source: IO[bytes]) -> None:
    """Store the rest of `source` as the file `path`, in place of any other."""
    remove(db, path)
    row = {"path": path, "stamp": uuid.uuid4().hex}
    for piece in count():
        content = source.read(_PIECE_BYTES)
        db.execute(FILES.insert(), row | {"piece": piece, "content": content})
        if len(content) < _PIECE_BYTES:
            return


def get(db: Connection, path: str, target: IO[bytes]) -> bool:
    """Write a stored file into `target`. Return False if there is no such file."""
    pieces = db.scalars(select(FILES.c.piece).where(FILES.c.path == path)).all()
    for piece in sorted(pieces):
        one = select(FILES.c.content).where(FILES.c.path == path, FILES.c.piece == piece)
        target.write(db.execute(one).scalar_one())
    return bool(pieces)


def remove(db: Connection, path: str) -> None:
    db.execute(delete(FILES).where(FILES.c.path == path))


def remove_folder(db: Connection, folder: str) -> None:
    db.execute(delete(FILES).where(FILES.c.path.startswith(f"{folder}/", autoescape=True)))


def stamps(db: Connection, folder: str) -> dict[str, str]:
    """Return a token for each file in a folder, by its inner path. Each write changes it."""
    inside = FILES.c.path.startswith(f"{folder}/", autoescape=True)
    found = db.execute(select(FILES.c.path, FILES.c.stamp).where(inside, FILES.c.piece == 0))
    return {path.removeprefix(f"{folder}/"): stamp for path, stamp in found}


def put_folder(db: Connection, folder: str, source: Path) -> None:
    """Store every file under `source` in `folder`."""
    for file in filter(Path.is_file, source.rglob("*")):
        with file.open("rb") as content:
            put(db, f"{folder}/{file.relative_to(source).as_posix()}", content)


def get_folder(db: Connection, folder: str, target: Path) -> None:
    """Write every stored file of `folder` to the disk, under `target`."""
    for path in stamps(db, folder):
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        with (target / path).open("wb") as content:
            get(db, f"{folder}/{path}", content)
