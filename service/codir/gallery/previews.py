"""Replacing the placeholder previews that indexing made from a file's thumbnail."""

import time
from contextlib import suppress

from codir.errors import CodirError, Unavailable
from codir.gallery import stored_images
from codir.gallery.collection import Collection
from codir.gallery.inputs import Loaded, Upload
from codir.gallery.jobs import JobKind, Steps
from codir.gallery.library import files
from codir.runtime.imaging import links
from codir.settings import Settings
from codir.store.databases.interface import Database
from codir.store.records import jobs, placeholders
from codir.store.records.jobs import Job
from codir.store.records.record import Record

_PAGE = 64
_PAUSE_SECONDS = 0.25
_IDLE_SHARE = 0.1  # Of one core. A service that used less during a pause has nothing else to do.


def preview(collection: Collection, id: str) -> bytes:
    """Return an image's preview. The placeholder stands in while no file can be read."""
    with collection.database.read() as records:
        record = stored_images.find(records, id)
        stored, is_placeholder = placeholders.preview(records, record)
    if not is_placeholder or (made := _make(record, collection.settings)) is None:
        return stored
    with suppress(Unavailable):  # A full disk does not cost the answer.
        _keep(collection.database, record, made)
    return made


def request_previews(database: Database) -> None:
    """Queue the job for a service, if there are placeholders."""
    with database.read() as records:
        if not placeholders.after(records, 0, 1):
            return
    with database.write() as records:
        jobs.save(records, Job(PREVIEWS.name, PREVIEWS.name))


def _replace_placeholders(collection: Collection, job: Job) -> Steps:
    """Make each preview whose file can be read, one at a time, whenever the process is idle."""
    last = 0
    while True:
        with collection.database.read() as records:
            page = placeholders.after(records, last, _PAGE)
        if not page:
            return
        used = time.process_time()
        collection.runner.closing.wait(_PAUSE_SECONDS)
        is_idle = time.process_time() - used < _IDLE_SHARE * _PAUSE_SECONDS
        for record in page if is_idle else ():
            last = record.number
            if made := _make(record, collection.settings):
                _keep(collection.database, record, made)
                break
        yield None


def _make(record: Record, settings: Settings) -> bytes | None:
    """Return a full preview from one of the image's files, or None if none can be read."""
    for source in (source for source in record.sources if not source.raw_hash):
        if data := files.read_unchanged(links.real(source.path), source, record, settings):
            with suppress(CodirError):
                picture = Loaded.of(Upload(record.name, data), settings).picture()
                return picture.turned(record.content.turn).preview()
    return None


def _keep(database: Database, record: Record, preview: bytes) -> None:
    """Store the preview, unless the id has been given another picture meanwhile."""
    with database.write() as records:
        now = records.by_id(record.id)
        if now and now.content.picture_key == record.content.picture_key:
            records.save_preview(now, preview)


PREVIEWS = JobKind("previews", _replace_placeholders)
