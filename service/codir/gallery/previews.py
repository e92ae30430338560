"""Previews that indexing left rough, since it read only a thumbnail, are made from their files."""

from contextlib import suppress
from dataclasses import replace

from codir.errors import CodirError, Unavailable
from codir.gallery import stored_images
from codir.gallery.inputs import Loaded, Upload
from codir.gallery.library import files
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
        """The rough one stands in for as long as no file can be read."""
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
        own = tuple(source for source in record.sources if not source.raw_hash)
        try:
            file = files.original(replace(record, sources=own), self._settings)
            return Loaded.of(Upload(file.name, file.data), self._settings).picture().preview()
        except CodirError:
            return None

    def _keep(self, record: Record, preview: bytes) -> None:
        with self._database.write() as records:
            now = records.by_id(record.id)
            if now and now.content.hash == record.content.hash:
                records.save_preview(now, preview)
