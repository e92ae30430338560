"""Version 2 adds marks, taught labels, duplicates and the catalog. Version 1 was SQLite only."""

import json
from collections import Counter, defaultdict

from sqlalchemy import Connection, text

from codir.store import metadata
from codir.store.records import catalog

_IMAGE = "INTEGER NOT NULL REFERENCES images (number) ON DELETE CASCADE"
_STATEMENTS = f"""
    CREATE TABLE marks (
        number {_IMAGE}, label TEXT NOT NULL, yes BOOLEAN NOT NULL, PRIMARY KEY (number, label)
    ) WITHOUT ROWID;
    CREATE INDEX marks_by_label ON marks (label, yes);
    CREATE TABLE shown (number {_IMAGE} PRIMARY KEY, labels TEXT NOT NULL);
    CREATE TABLE ignored (
        path BLOB NOT NULL PRIMARY KEY, root TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL,
        hash TEXT NOT NULL, said TEXT NOT NULL
    );
    CREATE TABLE catalog (number {_IMAGE} PRIMARY KEY, taken BIGINT, names TEXT NOT NULL);
    CREATE INDEX catalog_by_date ON catalog (taken, number);
    CREATE TABLE taught (
        name TEXT NOT NULL PRIMARY KEY, parent TEXT, description TEXT, deleted BOOLEAN NOT NULL,
        changes BIGINT NOT NULL, applied BIGINT NOT NULL, vectors BLOB, implied TEXT,
        questions TEXT NOT NULL
    );
    CREATE TABLE copies (number {_IMAGE}, other {_IMAGE}, PRIMARY KEY (number, other));
    CREATE INDEX copies_by_other ON copies (other);
    CREATE TABLE uncompared (number {_IMAGE} PRIMARY KEY);
    CREATE TABLE rough (number {_IMAGE} PRIMARY KEY);
    ALTER TABLE sources ADD COLUMN root TEXT NOT NULL DEFAULT '';
    ALTER TABLE sources ADD COLUMN companions TEXT;
    ALTER TABLE sources ADD COLUMN metadata TEXT NOT NULL DEFAULT '{{}}';
    ALTER TABLE sources ADD COLUMN raw_hash TEXT;
    CREATE INDEX raw_files ON sources (raw_hash) WHERE raw_hash IS NOT NULL
"""
_IMAGES = "SELECT number, name, exif, given FROM images WHERE number > ? ORDER BY 1 LIMIT 10000"
_FILES = "SELECT number, path, folder FROM sources WHERE number BETWEEN ? AND ?"


def migrate(db: Connection) -> None:
    """Add the tables, fill the catalog, and count the images in each folder."""
    for statement in _STATEMENTS.split(";"):
        db.exec_driver_sql(statement)
    last, counts = 0, Counter[str]()
    while page := db.exec_driver_sql(_IMAGES, (last,)).all():
        files, rows, last = defaultdict(list), [], page[-1].number
        for file in db.exec_driver_sql(_FILES, (page[0].number, last)):
            files[file.number].append(file)
        for number, name, exif, given in page:
            folders = {"folder": [file.folder for file in files[number]]}
            values = json.loads(exif) | folders | json.loads(given)
            rows.append(catalog.row(number, name, [file.path for file in files[number]], values))
            counts.update(metadata.folders(values))
        db.execute(text("INSERT INTO catalog VALUES (:number, :taken, :names)"), rows)
    if counts:
        db.exec_driver_sql("INSERT INTO tallies VALUES ('folder', ?, ?)", [*counts.items()])
