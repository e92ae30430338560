"""Saving the collection and the table models in one file, and restoring them."""

import logging
from contextlib import closing
from pathlib import Path

from codir.errors import Unavailable
from codir.settings import Settings
from codir.store.backup.archive import pack, unpack
from codir.store.store import Store, check_servers

log = logging.getLogger(__name__)


def backup(settings: Settings, file: Path) -> int:
    """Write the collection and the table models to one file, even while a service runs.

    Returns the number of images.
    """
    return pack(settings, file)


def restore(settings: Settings, file: Path) -> int:
    """Unpack a backup where nothing is yet, and build its index. Returns the number of images."""
    check_servers(settings)
    unpack(file, settings)
    with closing(Store(settings, alone=True)) as collection:
        with collection.database.read() as records:
            total, has_model = records.tally("image"), records.fact("bundle")
        try:
            if has_model:
                collection.catch_up()
        except Unavailable as error:
            log.warning("Restored, and the index will be built at the next start. %s", error)
    return total
