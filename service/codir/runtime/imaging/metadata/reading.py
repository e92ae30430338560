"""The metadata inside a photo's file.

Editors often mangle a block, and the picture and its other blocks are still good. So what cannot
be read is passed over, whichever of a dozen exceptions it raises.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import Base

from codir.runtime.imaging.metadata import exif, iptc, keywords, values, xmp
from codir.runtime.imaging.metadata.blocks import Blocks
from codir.runtime.imaging.metadata.values import Fields, Value


@dataclass(frozen=True)
class Embedded:
    """What a photo says of itself, and what it takes to compare a sidecar with that."""

    fields: dict[str, Value] = field(default_factory=dict)
    utc_offset: timedelta | None = None  # Of the camera's clock.
    orientation: int | None = None  # As EXIF numbers them. None if it notes none.
    packet: xmp.Element | None = None
    has_file_date: bool = False  # For want of a date taken, `taken_at` says when it was digitised.


def of_photo(photo: BinaryIO | Image.Image) -> dict[str, Value]:
    """Return what a photo says of its date, camera, keywords, rating, title, caption and place."""
    return embedded(photo).fields


def embedded(photo: BinaryIO | Image.Image) -> Embedded:
    """Read a photo's blocks. XMP is trusted most, then IPTC, then EXIF, but EXIF's date first."""
    blocks, packet = Blocks(), None
    with suppress(Exception):
        if isinstance(photo, Image.Image):
            blocks.find_in_image(photo)
        else:
            blocks.find_in_file(photo)
    with suppress(Exception):
        packet = xmp.parse(xmp.without_ancestors(blocks.xmp), lenient=True) if blocks.xmp else None

    def read(reader: Any, block: Any) -> Fields:
        with suppress(Exception):
            # Inside a file, an empty list or no stars is a camera's default, and clears nothing.
            return values.present(**reader(block))
        return {}

    tags = read(exif.fields, blocks.tags)
    found = tags | read(exif.position, blocks.gps)
    found = overlaid(overlaid(found, read(iptc.fields, blocks.iptc)), read(of_packet, packet))
    found = overlaid(found, values.present(taken_at=tags.get("taken_at")))
    has_file_date = "digitised_at" in found and "taken_at" not in found
    found = {"taken_at": found.pop("digitised_at", None)} | found
    offset, orientation = None, None
    with suppress(Exception):
        orientation = None if packet is None else xmp.orientation(packet)
        for directory in blocks.tags:
            offset = offset or directory.raw(Base.OffsetTimeOriginal)
            orientation = directory.number(Base.Orientation) or orientation
    present = {key: value for key, value in found.items() if value is not None}
    return Embedded(present, values.utc_offset(offset), orientation, packet, has_file_date)


def of_packet(root: xmp.Element) -> Fields:
    """Return the fields of an XMP packet, with None for a rating or keywords that were cleared."""
    words = keywords.of_user(root)
    return xmp.fields(root) | ({} if words is None else {"keywords": values.keywords(words)})


def overlaid(under: Fields, over: Fields) -> Fields:
    """Merge the fields. `over` wins, but a day alone does not replace a time on that day."""
    merged = under | over
    day, _, time = str(over.get("taken_at")).partition("T")
    if time == "00:00:00" and str(under.get("taken_at")).startswith(day):
        merged["taken_at"] = under["taken_at"]
    return merged
