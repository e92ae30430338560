"""The tables, in types that SQLite and PostgreSQL both have. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    text,
    types,
)

TABLES = MetaData()
# SQLite numbers rows by itself only in a column whose type is spelled INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")
# Sorted by its bytes in both, whatever the server's language.
Text = types.Text().with_variant(types.Text(collation="C"), "postgresql")


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def image_number(name: str = "number", *, primary_key: bool = True) -> Column[int]:
    """Ties a row to an image. The row goes when the image does."""
    image = ForeignKey("images.number", ondelete="CASCADE")
    return Column(name, Serial, image, primary_key=primary_key, nullable=False)


def _analysis() -> list[Column[Any]]:
    return [
        required("labels", Text),
        required("vector", LargeBinary),
        required("factors", LargeBinary),
        Column("embedding", LargeBinary),
    ]


facts = Table("facts", TABLES, Column("name", Text, primary_key=True), required("value", Text))

images = Table(
    "images",
    TABLES,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    required("name", Text),
    required("given", Text),
    required("uploaded", Boolean),
    required("orphan", Boolean),  # Neither uploaded nor held by any file.
    required("hash", Text),
    required("width", Integer),
    required("height", Integer),
    required("exif", Text),
    *_analysis(),
    Index("images_by_hash", "hash"),
    Index("orphans", "number", sqlite_where=text("orphan"), postgresql_where=text("orphan")),
    sqlite_autoincrement=True,  # A number is never reused, so cursors stay valid.
)

previews = Table("previews", TABLES, image_number(), required("jpeg", LargeBinary))
# Images whose previews were made from a file's thumbnail, and are still to be made in full.
rough = Table("rough", TABLES, image_number())

sources = Table(
    "sources",
    TABLES,
    Column("path", LargeBinary, primary_key=True),  # A file's name need not be valid text.
    required("size", BigInteger),
    required("mtime_ns", BigInteger),
    required("folder", Text),
    image_number(primary_key=False),
    Column("root", Text, nullable=False, server_default=""),
    Column("companions", Text),
    Column("metadata", Text, nullable=False, server_default="{}"),
    Column("raw_hash", Text),
    Index("sources_by_image", "number"),
    sqlite_with_rowid=False,
)
_PAIRED = sources.c.raw_hash.is_not(None)
raw_files = Index("raw_files", sources.c.raw_hash, sqlite_where=_PAIRED, postgresql_where=_PAIRED)

# Files that the user has had left out, each with what was said of its image.
ignored = Table(
    "ignored",
    TABLES,
    Column("path", LargeBinary, primary_key=True),
    *(required(name, Text) for name in ("root", "id", "name", "hash", "said")),
    Index("ignored_by_id", "id"),
    Index("ignored_by_hash", "hash"),
)

# What images are sorted and searched by. It follows from the rest, whose rows are slow to scan.
catalog = Table(
    "catalog",
    TABLES,
    image_number(),
    Column("taken", BigInteger),  # Seconds since 1970.
    required("names", Text),  # Of its files, in lower case, each between slashes.
    Index("catalog_by_date", "taken", "number"),
)

# A user's yes or no for a label on an image.
marks = Table(
    "marks",
    TABLES,
    image_number(),
    Column("label", Text, primary_key=True),
    required("yes", Boolean),
    Index("marks_by_label", "label", "yes"),
    sqlite_with_rowid=False,
)

# The labels that an image shows, where it has marks or they are not just the model's.
shown = Table("shown", TABLES, image_number(), required("labels", Text))

# `changes` counts what the user has said, and `applied` how much of that every image reflects.
taught = Table(
    "taught",
    TABLES,
    Column("name", Text, primary_key=True),
    Column("parent", Text),
    Column("description", Text),
    required("deleted", Boolean),
    required("changes", BigInteger),
    # The rest is computed from the marks, by the collection's model.
    required("applied", BigInteger),
    Column("vectors", LargeBinary),
    Column("implied", Text),
    required("questions", Text),
)

# Pairs of images that are copies of each other, and the images not yet compared with the others.
copies = Table(
    "copies", TABLES, image_number(), image_number("other"), Index("copies_by_other", "other")
)
uncompared = Table("uncompared", TABLES, image_number())

# Images that changed and may not be in the index yet.
behind = Table(
    "behind", TABLES, Column("note", Serial, primary_key=True), required("number", Serial)
)

# Running counts of images, labels and metadata keys, so that no request has to count.
tallies = Table(
    "tallies",
    TABLES,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    required("count", BigInteger),
    sqlite_with_rowid=False,
)

# Another model's analyses, gathered until a reindex has them all.
staged = Table(
    "staged",
    TABLES,
    Column("bundle", Text, primary_key=True),
    Column("hash", Text, primary_key=True),
    required("from_file", Boolean),
    *_analysis(),
)
