"""Saving collections and their table models in one file, and restoring them."""

import logging
from contextlib import closing
from pathlib import Path

from codir.errors import Unavailable
from codir.settings import Settings
from codir.store.backup.packing import pack
from codir.store.backup.unpacking import unpack
from codir.store.databases.choice import open_database
from codir.store.store import Store, check_servers

log = logging.getLogger(__name__)


def backup(settings: Settings, file: Path, collection: str | None = None) -> dict[str, int]:
    """Write one `collection`, or all, to a file, even while a service runs.

    Returns each one's number of images.
    """
    return pack(settings, file, collection)


def restore(
    settings: Settings, file: Path, collection: str | None = None, new_name: str | None = None
) -> dict[str, int]:
    """Restore one `collection` of a backup, or all, and build their indexes.

    Returns each one's number of images.
    """
    check_servers(settings)
    totals = {}
    for ref in unpack(file, settings, collection, new_name):
        with closing(open_database(settings, ref)) as database, database.read() as records:
            totals[ref.name], has_model = records.tally("image"), records.fact("bundle")
        try:
            if has_model:
                with closing(Store(settings, ref)) as store:
                    store.catch_up()
        except Unavailable as error:
            log.warning("Restored, and the index will be built at its first use. %s", error)
    return totals
