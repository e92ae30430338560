"""The blob store that the settings name. SQL's libraries are imported only for PostgreSQL."""

from codir.settings import Settings
from codir.store.shelves.folder import FolderShelf
from codir.store.shelves.interface import Shelf

TABLES = "tables"


def open_shelf(settings: Settings, folder: str) -> Shelf:
    """Return the blob store for one `folder` of the data folder, such as `TABLES`."""
    if not settings.database_url:
        return FolderShelf(settings.data_dir / folder)
    from codir.store.shelves.postgres import PostgresShelf

    return PostgresShelf(settings, folder)
