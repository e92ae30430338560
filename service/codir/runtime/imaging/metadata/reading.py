"""A photo's metadata from all its places, the most trusted first: sidecar, XMP, IPTC, EXIF.

Editors often mangle a block, and the picture and its other blocks are still good. So what cannot
be read is passed over, whichever of a dozen exceptions it raises.
"""

from contextlib import suppress
from typing import Any, BinaryIO

from PIL import Image

from codir.runtime.imaging.metadata import exif, iptc, xmp
from codir.runtime.imaging.metadata.blocks import Blocks
from codir.runtime.imaging.metadata.values import Fields, Value


def of_photo(photo: BinaryIO | Image.Image) -> dict[str, Value]:
    """Return what a photo says of its date, camera, keywords, rating, title, caption and place."""
    blocks = Blocks()
    with suppress(Exception):
        if isinstance(photo, Image.Image):
            blocks.find_in_image(photo)
        else:
            blocks.find_in_file(photo)
    found: Fields = {}
    readers: list[tuple[Any, Any]] = [
        (exif.fields, blocks.tags),
        (exif.position, blocks.gps),
        (iptc.fields, blocks.iptc),
        (xmp.fields, blocks.xmp),
    ]
    for read, block in readers:
        with suppress(Exception):
            fields = read(block) if block else {}
            # Inside a file, an empty list or no stars is a camera's default, and clears nothing.
            found = overlaid(found, {k: v for k, v in fields.items() if v is not None})
    return {key: value for key, value in _dated(found).items() if value is not None}


def of_sidecar(packet: bytes) -> Fields:
    """Return the fields of an XMP `packet`, with None for a cleared rating or keywords."""
    with suppress(Exception):
        return _dated(xmp.fields(packet))
    return {}


def overlaid(under: Fields, over: Fields) -> Fields:
    """Merge the fields. `over` wins, but a day alone does not replace a time on that day."""
    merged = under | over
    day, _, time = str(over.get("taken_at")).partition("T")
    if time == "00:00:00" and str(under.get("taken_at")).startswith(day):
        merged["taken_at"] = under["taken_at"]
    return merged


def _dated(fields: Fields) -> Fields:
    """Use the time of digitising as `taken_at`, where no date taken is known."""
    digitised = fields.pop("digitised_at", None)
    return {"taken_at": digitised} | fields if digitised else fields
