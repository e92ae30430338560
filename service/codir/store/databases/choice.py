"""The database that the settings name. PostgreSQL's driver is imported only for it."""

from contextlib import closing, suppress

from codir.errors import InvalidInput, Unavailable
from codir.settings import Settings
from codir.store.collection_ref import DEFAULT, CollectionRef
from codir.store.databases import data_folder
from codir.store.databases.data_folder import FILE_NAME
from codir.store.databases.interface import Database
from codir.store.databases.sqlite import SqliteDatabase


def open_database(
    settings: Settings, ref: CollectionRef = DEFAULT, *, create: bool = False
) -> Database:
    """Open a collection's database. The default one is always made, and others with `create`."""
    create = create or ref.is_default
    if settings.database_url:
        from codir.store.databases.postgres import PostgresDatabase

        with suppress(OSError):  # Only a service needs it, for the state of its processes.
            data_folder.create(settings.data_dir)
        return PostgresDatabase(settings, ref, create=create)
    try:
        if create:
            data_folder.create(ref.folder(settings))
    except OSError as error:
        raise Unavailable(
            f"Cannot use {settings.data_dir} as the data folder: {error.strerror}. Choose another."
        ) from error
    return SqliteDatabase(settings.data_dir, ref, create=create)


def has_collection(settings: Settings) -> bool:
    """Return whether the default collection has been started, and so has a model."""
    if not (settings.database_url or (settings.data_dir / FILE_NAME).is_file()):
        return False
    with closing(open_database(settings)) as database, database.read() as records:
        return bool(records.fact("bundle"))


def require_collection(settings: Settings) -> None:
    """Raise InvalidInput if there is no collection, for the commands that must not start one."""
    if has_collection(settings):
        return
    setting = "CODIR_DATABASE_URL" if settings.database_url else "--data-dir"
    raise InvalidInput(f"There is no collection in {settings.place}. Check {setting}.")
