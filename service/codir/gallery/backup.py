"""Saving a whole data folder in one file, and restoring it."""

import logging
from contextlib import closing
from pathlib import Path

from codir.errors import Unavailable
from codir.gallery import bundles
from codir.settings import Settings
from codir.store.backup.archive import pack, unpack
from codir.store.collection import Collection

log = logging.getLogger(__name__)


def backup(settings: Settings, file: Path) -> int:
    """Write the collection and the table models to one file, even while a service runs.

    Returns the number of images.
    """
    return pack(settings.data_dir, file, [bundles.FOLDER, "tables"])


def restore(settings: Settings, file: Path) -> int:
    """Unpack a backup into a new data folder and build its index. Returns the number of images."""
    unpack(file, settings.data_dir)
    with closing(Collection(settings, alone=True)) as collection:
        with collection.database.read() as records:
            total, has_model = records.tally("image"), records.fact("bundle")
        try:
            if has_model:
                collection.catch_up()
        except Unavailable as error:
            log.warning("Restored, and the index will be built at the next start. %s", error)
    return total
