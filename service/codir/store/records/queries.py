"""The schema and every query on it."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from codir.store import metadata
from codir.store.records.record import Analysis, Content, Record, Source

VERSION = 1
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT OR IGNORE INTO facts VALUES ('id', lower(hex(randomblob(16))));

CREATE TABLE IF NOT EXISTS images (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so cursors stay valid
    id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, given TEXT NOT NULL, uploaded INTEGER NOT NULL,
    orphan INTEGER NOT NULL,  -- neither uploaded nor held by any file
    hash TEXT NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL, exif TEXT NOT NULL,
    labels TEXT NOT NULL, vector BLOB NOT NULL, factors BLOB NOT NULL, embedding BLOB
);
CREATE INDEX IF NOT EXISTS images_by_hash ON images (hash);
CREATE INDEX IF NOT EXISTS orphans ON images (number) WHERE orphan;

CREATE TABLE IF NOT EXISTS previews (
    number INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE, jpeg BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS sources (
    path BLOB PRIMARY KEY,  -- a file's name need not be valid text
    size INTEGER NOT NULL, mtime_ns INTEGER NOT NULL, folder TEXT NOT NULL,
    number INTEGER NOT NULL REFERENCES images ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS sources_by_image ON sources (number);

-- Images that changed and may not be in the index yet.
CREATE TABLE IF NOT EXISTS behind (note INTEGER PRIMARY KEY, number INTEGER NOT NULL);

-- Running counts of images, labels and metadata keys, so that no request has to count.
CREATE TABLE IF NOT EXISTS tallies (
    kind TEXT, name TEXT, count INTEGER NOT NULL, PRIMARY KEY (kind, name)
) WITHOUT ROWID;

-- Another model's analyses, gathered until a reindex has them all.
CREATE TABLE IF NOT EXISTS staged (
    bundle TEXT, hash TEXT, from_file INTEGER NOT NULL,
    labels TEXT NOT NULL, vector BLOB NOT NULL, factors BLOB NOT NULL, embedding BLOB,
    PRIMARY KEY (bundle, hash)
);
PRAGMA user_version = {VERSION};
"""
_ANALYSIS = "labels, vector, factors, embedding"
_IMAGE = f"number, id, name, given, uploaded, orphan, hash, width, height, exif, {_ANALYSIS}"
_SAVE = (
    f"INSERT INTO images ({_IMAGE}) VALUES ({', '.join('?' * 14)}) "
    f"ON CONFLICT (number) DO UPDATE SET ({_IMAGE.removeprefix('number, ')}) = "
    f"({', '.join(f'?{n}' for n in range(2, 15))})"
)


class Records:
    """The tables, inside one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def fact(self, name: str) -> str | None:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row and row[0]

    def set_fact(self, name: str, value: str) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", [name, value])

    def pop_fact(self, name: str) -> str | None:
        value = self.fact(name)
        self._db.execute("DELETE FROM facts WHERE name = ?", [name])
        return value

    def by_id(self, id: str) -> Record | None:
        return next(iter(self._select("id = ?", id)), None)

    def by_hash(self, hash: str) -> list[Record]:
        return self._select("hash = ?", hash)

    def by_path(self, path: str) -> Record | None:
        clause = "number = (SELECT number FROM sources WHERE path = ?)"
        return next(iter(self._select(clause, os.fsencode(path))), None)

    def by_numbers(self, numbers: Iterable[int]) -> dict[int, Record]:
        """Those of the images that exist."""
        clause = "number IN (SELECT value FROM json_each(?))"
        return {record.number: record for record in self._select(clause, json.dumps([*numbers]))}

    def after(self, number: int, limit: int) -> list[Record]:
        return self._select("number > ? ORDER BY number LIMIT ?", number, limit)

    def orphans(self, limit: int) -> list[Record]:
        return self._select("orphan LIMIT ?", limit)

    def preview(self, record: Record) -> bytes:
        sql = "SELECT jpeg FROM previews WHERE number = ?"
        return self._db.execute(sql, [record.number]).fetchone()[0]

    def files_under(self, folder: Path) -> dict[str, tuple[int, int]]:
        """The size and time of every indexed file in a tree, by path."""
        prefix = os.fsencode(str(folder).rstrip(os.sep) + os.sep)
        past = prefix[:-1] + bytes([prefix[-1] + 1])
        sql = "SELECT path, size, mtime_ns FROM sources WHERE path >= ? AND path < ?"
        rows = self._db.execute(sql, [prefix, past])
        return {os.fsdecode(path): (size, mtime_ns) for path, size, mtime_ns in rows}

    def tally(self, kind: str, name: str = "") -> int:
        """How many images there are ("image"), or have a "label" or a metadata "field"."""
        sql = "SELECT count FROM tallies WHERE kind = ? AND name = ?"
        row = self._db.execute(sql, [kind, name]).fetchone()
        return row[0] if row else 0

    def save(self, record: Record, preview: bytes | None = None) -> Record:
        """Store a new image, which needs a preview, or a changed one."""
        old = self.by_id(record.id)
        content = record.content
        cursor = self._db.execute(
            _SAVE,
            [
                *(old and old.number, record.id, record.name, json.dumps(record.given)),
                *(record.uploaded, not (record.uploaded or record.sources)),
                *(content.hash, content.width, content.height, json.dumps(content.exif)),
                *_analysis_row(content.analysis),
            ],
        )
        number = old.number if old else cursor.lastrowid or 0
        if preview is not None:
            self._db.execute("REPLACE INTO previews VALUES (?, ?)", [number, preview])
        self._db.execute("DELETE FROM sources WHERE number = ?", [number])
        self._db.executemany(
            "INSERT INTO sources VALUES (?, ?, ?, ?, ?)",
            [(os.fsencode(s.path), s.size, s.mtime_ns, s.folder, number) for s in record.sources],
        )
        self._changed(number, old, record)
        return replace(record, number=number)

    def delete(self, record: Record) -> None:
        self._db.execute("DELETE FROM images WHERE number = ?", [record.number])
        self._changed(record.number, record, None)

    def notes(self, after: int, limit: int) -> dict[int, int]:
        """The oldest notes that the index is behind, each with its image's number."""
        sql = "SELECT note, number FROM behind WHERE note > ? ORDER BY note LIMIT ?"
        return dict(self._db.execute(sql, [after, limit]))

    def clear_notes(self, last: int) -> None:
        self._db.execute("DELETE FROM behind WHERE note <= ?", [last])

    def note_all(self) -> None:
        self._db.execute("DELETE FROM behind")
        self._db.execute("INSERT INTO behind (number) SELECT number FROM images ORDER BY number")

    def stage(self, bundle: str, hash: str, analysis: Analysis, from_file: bool) -> None:
        row = [bundle, hash, from_file, *_analysis_row(analysis)]
        self._db.execute("REPLACE INTO staged VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def staged(self, bundle: str, hash: str) -> tuple[Analysis, bool] | None:
        sql = f"SELECT from_file, {_ANALYSIS} FROM staged WHERE bundle = ? AND hash = ?"
        row = self._db.execute(sql, [bundle, hash]).fetchone()
        return row and (_analysis(*row[1:]), bool(row[0]))

    def clear_staged(self) -> None:
        self._db.execute("DELETE FROM staged")

    def _changed(self, number: int, old: Record | None, new: Record | None) -> None:
        self._db.execute("INSERT INTO behind (number) VALUES (?)", [number])
        change = _counted(new)
        change.subtract(_counted(old))
        self._db.executemany(
            "INSERT INTO tallies VALUES (?1, ?2, ?3) "
            "ON CONFLICT (kind, name) DO UPDATE SET count = count + ?3",
            [(*what, step) for what, step in change.items() if step],
        )

    def _select(self, clause: str, *values: object) -> list[Record]:
        rows = self._db.execute(f"SELECT {_IMAGE} FROM images WHERE {clause}", values).fetchall()
        records = []
        for number, id, name, given, uploaded, _, hash, width, height, exif, *analysis in rows:
            content = Content(hash, width, height, json.loads(exif), _analysis(*analysis))
            sources = self._sources(number)
            records.append(
                Record(id, name, content, json.loads(given), sources, bool(uploaded), number)
            )
        return records

    def _sources(self, number: int) -> tuple[Source, ...]:
        sql = "SELECT path, size, mtime_ns, folder FROM sources WHERE number = ? ORDER BY path"
        rows = self._db.execute(sql, [number])
        return tuple(Source(os.fsdecode(path), *rest) for path, *rest in rows)


def _counted(record: Record | None) -> Counter[tuple[str, str]]:
    if record is None:
        return Counter()
    labels = [("label", label) for label in record.content.analysis.labels]
    fields = [("field", field) for field in metadata.fields(record.metadata)]
    return Counter([("image", ""), *labels, *fields])


def _analysis(labels: str, vector: bytes, factors: bytes, embedding: bytes | None) -> Analysis:
    return Analysis(json.loads(labels), np.frombuffer(vector, "<f4"), factors, embedding)


def _analysis_row(analysis: Analysis) -> list[object]:
    vector = analysis.vector.astype("<f4").tobytes()
    return [json.dumps(analysis.labels), vector, analysis.factors, analysis.embedding]
