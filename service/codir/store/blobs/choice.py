"""The blob store that the settings name. SQL's libraries are imported only for PostgreSQL."""

from codir.settings import Settings
from codir.store.blobs.folder import FolderBlobStore
from codir.store.blobs.interface import BlobStore

TABLES = "tables"


def open_blob_store(settings: Settings, folder: str) -> BlobStore:
    """Return the blob store for one `folder` of the data folder, such as `TABLES`."""
    if not settings.database_url:
        return FolderBlobStore(settings.data_dir / folder)
    from codir.store.blobs.postgres import PostgresBlobStore

    return PostgresBlobStore(settings, folder)
