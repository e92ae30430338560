"""The library's files: an image's original, and which of a list of files are photos."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from codir.errors import InvalidInput, NotFound, TooLarge
from codir.gallery.inputs import Loaded
from codir.gallery.results import Original, Result
from codir.runtime.imaging import walk
from codir.settings import Settings
from codir.store.metadata import printable
from codir.store.records.record import Record

MAX_PLANNED = 100_000
_MAX_DEPTH = 64


class UploadPlan(Result):
    photos: list[str] = Field(description="The paths that the indexer would read.")
    skipped: dict[str, int] = Field(description="Other files that are no junk, by suffix.")


def original(record: Record, settings: Settings) -> Original:
    """The very bytes that were checked are handed out, so nothing else at that path ever is."""
    for source in sorted(record.sources, key=lambda source: source.raw_hash is not None):
        with suppress(InvalidInput, OSError):
            if (path := Path(source.path)).is_file() and path.stat().st_size == source.size:
                file = Loaded.of(path, settings)
                if isinstance(file.data, bytes) and file.hash() == record.hash_of(source):
                    return Original(name=printable(path.name), data=file.data)
    if not record.sources:
        raise NotFound(f"The image {record.id} was uploaded, and only its preview is kept.")
    if settings.database_url and not any(Path(x.path).exists() for x in record.sources):
        raise NotFound(
            f"This host does not see the file of the image {record.id}. It is gone, or its folder "
            "is on another host. Mount that at the same path on all of them."
        )
    raise NotFound(
        f"The file of the image {record.id} is gone or has changed. "
        "Mount its drive, or index its folder again."
    )


def upload_plan(paths: Sequence[str]) -> UploadPlan:
    if len(paths) > MAX_PLANNED:
        raise TooLarge(f"A plan takes {MAX_PLANNED:,} paths. Send a folder at a time.")
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        folder, _, name = path.strip("/").rpartition("/")
        folders[folder][name] = path
    photos, skipped = set(), Counter[str]()
    for folder, files in folders.items():
        parts = folder.split("/", _MAX_DEPTH)
        entered = all(walk.is_entered(parts[:end]) for end in range(2, len(parts) + 1))
        if entered and walk.holds_photos(parts):
            found, others = walk.sort_out(files)
            photos |= {files[photo.name] for photo in found if not photo.twin}
            skipped += others + Counter(Path(x.name).suffix.lower() for x in found if x.twin)
    return UploadPlan(photos=[path for path in paths if path in photos], skipped=dict(skipped))
