"""The library's files: an image's original, and which of a list of files are photos."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from codir.errors import InvalidInput, NotFound, TooLarge
from codir.gallery.inputs import Loaded, Upload
from codir.gallery.results import Original, Result
from codir.runtime.imaging import links, walk
from codir.settings import Settings
from codir.store.metadata import printable
from codir.store.records.record import Record, Source

MAX_PLANNED = 100_000
_MAX_DEPTH = 64


class UploadPlan(Result):
    photos: list[str] = Field(description="The paths that the indexer would read.")
    skipped: dict[str, int] = Field(description="Other files that are no junk, by suffix.")


def original(record: Record, settings: Settings) -> Original:
    """Return an indexed file of the image that lies in the indexed folders and is unchanged."""
    roots, outside = {source.root for source in record.sources if source.root}, False
    for source in sorted(record.sources, key=lambda source: source.raw_hash is not None):
        real = links.real(source.path)
        # A link into another indexed folder needs no more: the file there is a source as well.
        if str(real) != source.path and not any(map(real.is_relative_to, roots)):
            outside = True
        elif data := read_unchanged(real, source, record, settings):
            return Original(name=printable(Path(source.path).name), data=data)
    if outside:
        raise NotFound(
            f"The file of the image {record.id} is behind a link that leads out of the indexed "
            "folders, so it is not handed out. Index the folder that the link leads to."
        )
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


def read_unchanged(real: Path, source: Source, record: Record, settings: Settings) -> bytes | None:
    """Return the bytes at a source's `real` path, if they are those that were indexed."""
    with suppress(InvalidInput, OSError):
        if real.is_file() and real.stat().st_size == source.size:
            with links.open_directly(real) as opened:
                file = Loaded.of(Upload(real.name, opened), settings)
            if isinstance(file.data, bytes) and file.hash() == record.hash_of(source):
                return file.data
    return None


def upload_plan(paths: Sequence[str]) -> UploadPlan:
    """Return which of a browser's relative `paths` the indexer would read, were they on disk."""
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
            photos |= {files[photo.name] for photo in found if not photo.paired_jpeg}
            skipped += others + Counter(Path(x.name).suffix.lower() for x in found if x.paired_jpeg)
    return UploadPlan(photos=[path for path in paths if path in photos], skipped=dict(skipped))
