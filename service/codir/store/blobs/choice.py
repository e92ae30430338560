"""The blob store that the settings name. SQL's libraries are imported only for PostgreSQL."""

from codir.settings import Settings
from codir.store.blobs.folder import CollectionBlobStore, FolderBlobStore
from codir.store.blobs.interface import BlobStore
from codir.store.collection_ref import DEFAULT, CollectionRef

TABLES = "tables"


def open_blob_store(settings: Settings, folder: str, ref: CollectionRef = DEFAULT) -> BlobStore:
    """Return the blob store for one `folder` of a collection, such as `TABLES`."""
    if settings.database_url:
        from codir.store.blobs.postgres import PostgresBlobStore

        return PostgresBlobStore(settings, folder, ref)
    if ref.is_default:
        return FolderBlobStore(settings.data_dir / folder)
    return CollectionBlobStore(settings, folder, ref)
