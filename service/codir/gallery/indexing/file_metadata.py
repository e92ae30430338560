"""What a photo's file and its sidecar say, as part of the stored file."""

from dataclasses import replace
from pathlib import Path

from codir.errors import UnreadableFile
from codir.runtime.imaging.metadata import reading
from codir.runtime.imaging.metadata.blocks import MAX_BYTES
from codir.runtime.imaging.metadata.values import Fields
from codir.store.metadata import printable
from codir.store.records.record import Record, Source


def read_embedded(path: str) -> Fields:
    """Return the metadata inside a photo's file, without decoding the picture."""
    try:
        with Path(path).open("rb") as file:
            return {**reading.of_photo(file)}
    except OSError as error:
        raise UnreadableFile(printable(f"Cannot read {path}: {error.strerror}.")) from error


def read_sidecar(path: str | None) -> Fields | None:
    """Return what a sidecar says, or None if it is there and cannot be opened."""
    if path is None:
        return {}
    try:
        with Path(path).open("rb") as file:
            return reading.of_sidecar(file.read(MAX_BYTES))
    except OSError:
        return None


def with_sidecar(source: Source, embedded: Fields, sidecar: Fields) -> Source:
    """Return the file with the values by which its sidecar overrules it."""
    merged = reading.overlaid(embedded, sidecar)
    return replace(source, metadata={key: merged[key] for key in sidecar})


def as_paired_raw(jpeg: Record, raw: Source, embedded: Fields, sidecar: Fields) -> Source:
    """Return a RAW file with its sidecar's values, and with its own where its JPEG has none."""
    extra = {key: value for key, value in embedded.items() if key not in jpeg.content.exif}
    return with_sidecar(raw, {**embedded, **jpeg.content.exif}, extra | sidecar)
