"""Previews that indexing left rough, since it read only a thumbnail, are made from their files."""

from contextlib import suppress

from codir.errors import CodirError, Unavailable
from codir.gallery import stored_images
from codir.gallery.inputs import Loaded, Upload
from codir.gallery.library import files
from codir.runtime.imaging import links
from codir.settings import Settings
from codir.store.databases.interface import Database
from codir.store.records import rough
from codir.store.records.record import Record

_PAGE = 64


class Previews:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._last = 0

    def of(self, id: str) -> bytes:
        """Return an image's preview. The placeholder stands in while no file can be read."""
        with self._database.read() as records:
            record = stored_images.find(records, id)
            stored, is_rough = records.preview(record), rough.holds(records, record)
        if not is_rough or (made := self._make(record)) is None:
            return stored
        with suppress(Unavailable):  # A full disk does not cost the answer.
            self._keep(record, made)
        return made

    def make_next(self) -> bool:
        """Make one preview, or pass over a few whose files are away. False when all were tried."""
        with self._database.read() as records:
            page = rough.after(records, self._last, _PAGE)
        for record in page:
            self._last = record.number
            if made := self._make(record):
                self._keep(record, made)
                break
        if not page:
            self._last = 0
        return bool(page)

    def _make(self, record: Record) -> bytes | None:
        """Return a full preview from one of the image's files, or None if none can be read."""
        for source in record.sources:
            if source.raw_hash:
                continue
            if data := files.read_unchanged(
                links.real(source.path), source, record, self._settings
            ):
                with suppress(CodirError):
                    return Loaded.of(Upload(record.name, data), self._settings).picture().preview()
        return None

    def _keep(self, record: Record, preview: bytes) -> None:
        """Store the preview, unless the id has been given another picture meanwhile."""
        with self._database.write() as records:
            now = records.by_id(record.id)
            if now and now.content.hash == record.content.hash:
                records.save_preview(now, preview)
