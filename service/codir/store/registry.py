"""The registry: which named collections there are, and the keys to them.

It is kept apart from every collection's records, so that no backup holds a key. It is made with
its first entry: in `registry.sqlite`, or beside the default collection in PostgreSQL.
"""

import secrets
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Integer,
    MetaData,
    Row,
    Select,
    Table,
    delete,
    insert,
    select,
    update,
)

from codir.errors import Unavailable
from codir.formats import Format
from codir.settings import Settings
from codir.store.collection_ref import (
    COLLECTIONS,
    DEFAULT,
    CollectionRef,
    checked_name,
    no_such_collection,
)
from codir.store.databases.choice import open_database
from codir.store.databases.interface import WAIT_SECONDS
from codir.store.databases.sqlite_file import SqliteFile
from codir.store.records.schema import Text, required

if TYPE_CHECKING:
    from codir.store.databases.postgres_schema import PostgresSchema

FILE_NAME = "registry.sqlite"
REGISTRY_FORMAT = Format[Connection]()

_TABLES = MetaData()
_registry = Table("registry", _TABLES, required("version", Integer), required("secret", Text))
# A row without a name is a collection that is being made or erased, and that nobody can reach.
_collections = Table(
    "collections", _TABLES, Column("id", Text, primary_key=True), Column("name", Text, unique=True)
)
_keys = Table(
    "keys",
    _TABLES,
    Column("id", Text, primary_key=True),
    *(required(name, Text) for name in ("hash", "collection", "access", "created_at")),
    Column("name", Text),
)
_KEYS = select(_keys, _collections.c.name.label("collection_name")).outerjoin(
    _collections, _collections.c.id == _keys.c.collection
)


@dataclass(frozen=True)
class StoredKey:
    """A key as it is stored: with a hash in place of its secret."""

    id: str
    hash: str
    collection: CollectionRef
    access: Literal["read", "write"]
    name: str | None
    created_at: str


class Registry:
    """The registry of a data folder or database, which threads, processes and hosts share.

    Nothing is cached but the secret, so a change shows on every host at once.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._is_made = settings, False

    def close(self) -> None:
        if database := vars(self).get("_database"):
            database.close()

    def find(self, name: str) -> CollectionRef | None:
        """Return the collection with this name, if there is one. `default` always is."""
        if checked_name(name) == DEFAULT.name:
            return DEFAULT
        rows = self._rows(select(_collections.c.id).where(_collections.c.name == name))
        return CollectionRef(name, rows[0].id) if rows else None

    def require(self, name: str) -> CollectionRef:
        """Return the collection with this name, or raise NotFound."""
        if ref := self.find(name):
            return ref
        raise no_such_collection(name)

    def collections(self) -> list[CollectionRef]:
        """Return all collections: the default one, and the others by name."""
        named = select(_collections).where(_collections.c.name.is_not(None))
        rows = self._rows(named.order_by(_collections.c.name))
        return [DEFAULT, *(CollectionRef(row.name, row.id) for row in rows)]

    def unnamed(self) -> list[CollectionRef]:
        """Return the collections that are being made or erased, or whose maker was killed."""
        rows = self._rows(select(_collections.c.id).where(_collections.c.name.is_(None)))
        return [CollectionRef(row.id, row.id) for row in rows]

    def lock(self, seconds: float = WAIT_SECONDS) -> AbstractContextManager[None]:
        """Hold the lock under which collections are made and erased."""
        self._make()
        return self._database.lock(COLLECTIONS, seconds)

    def reserve(self, name: str) -> CollectionRef:
        """Enter a new collection, which has no name until `publish`. Hold the lock."""
        ref = CollectionRef(name, uuid.uuid4().hex)
        with self._writing() as db:
            db.execute(insert(_collections).values(id=ref.id))
        return ref

    def publish(self, refs: Sequence[CollectionRef]) -> None:
        """Give reserved collections their names, all at once."""
        with self._writing() as db:
            for ref in refs:
                db.execute(update(_collections).filter_by(id=ref.id).values(name=ref.name))

    def withdraw(self, ref: CollectionRef) -> None:
        """Take a collection's name and keys away. From then on it is gone, and is to be erased."""
        with self._writing() as db:
            db.execute(update(_collections).filter_by(id=ref.id).values(name=None))
            db.execute(delete(_keys).filter_by(collection=ref.id))

    def forget(self, ref: CollectionRef) -> None:
        """Remove the entry of a collection of which nothing is left."""
        with self._writing() as db:
            db.execute(delete(_collections).filter_by(id=ref.id))

    def add_key(self, key: StoredKey) -> None:
        """Store a key. Raises NotFound if its collection has gone."""
        ref = key.collection
        with self._writing() as db:
            still_there = select(_collections).filter_by(id=ref.id, name=ref.name)
            if not ref.is_default and not db.execute(still_there).first():
                raise no_such_collection(ref.name)
            db.execute(insert(_keys).values(vars(key) | {"collection": ref.id}))

    def key(self, id: str) -> StoredKey | None:
        return next(iter(self._select_keys(_keys.c.id == id)), None)

    def keys(self) -> list[StoredKey]:
        """Return all keys, the oldest first."""
        return sorted(self._select_keys(), key=lambda key: key.created_at)

    def remove_key(self, id: str) -> None:
        with self._writing() as db:
            db.execute(delete(_keys).filter_by(id=id))

    @cached_property
    def secret(self) -> bytes:
        """Random bytes that every host knows, and no client."""
        self._make()
        return self._rows(select(_registry.c.secret))[0].secret.encode()

    def _select_keys(self, *conditions: ColumnElement[bool]) -> list[StoredKey]:
        return [
            StoredKey(
                row.id,
                row.hash,
                CollectionRef(row.collection_name, row.collection) if row.collection else DEFAULT,
                row.access,
                row.name,
                row.created_at,
            )
            for row in self._rows(_KEYS.where(*conditions))
        ]

    @cached_property
    def _database(self) -> "SqliteFile | PostgresSchema":
        if not self._settings.database_url:
            return SqliteFile(self._settings.data_dir / FILE_NAME)
        from codir.store.databases.postgres_schema import PostgresSchema

        # With a turn of its own, so that revoking a key waits for no collection's writer.
        return PostgresSchema(self._settings, writer="registry")

    def _rows(self, query: Select[Any]) -> Sequence[Row[Any]]:
        """Return a query's rows. There are none while there is no registry."""
        if not self._exists():
            return []
        with self._database.reading() as db:
            return db.execute(query).all()

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        self._make()
        with self._database.writing() as db:
            yield db

    def _exists(self) -> bool:
        """Return whether the registry has been made. A newer one, or a lost one, is refused."""
        if self._is_made:
            return True
        folder = self._settings.data_dir / COLLECTIONS
        # In this order, since another process may be making the first collection just now.
        has_collections = not self._settings.database_url and any(folder.glob("*/*.sqlite"))
        if self._database.has_table(_registry.name):
            with self._database.reading() as db:
                version = db.execute(select(_registry.c.version)).scalar_one()
            REGISTRY_FORMAT.check(version, "The list of collections and keys")
            self._is_made = True
        elif has_collections:
            raise Unavailable(
                f"{folder} holds collections, and {FILE_NAME}, which has their names, is missing "
                "or empty. Put it back, or restore a backup into a new folder."
            )
        return self._is_made

    def _make(self) -> None:
        """Make the registry, unless it is there."""
        if self._exists():
            return
        open_database(self._settings).close()  # The models are stored with the default collection.
        with self._database.lock(COLLECTIONS, WAIT_SECONDS):
            if not self._exists():
                self._database.prepare()
                with self._database.writing() as db:
                    _TABLES.create_all(db)
                    row = {"version": REGISTRY_FORMAT.version, "secret": secrets.token_hex()}
                    db.execute(insert(_registry).values(row))


def find_collection(settings: Settings, name: str) -> CollectionRef:
    """Return the collection with this name, or raise NotFound."""
    with closing(Registry(settings)) as registry:
        return registry.require(name)
