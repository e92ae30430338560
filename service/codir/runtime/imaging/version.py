"""The version of what is read from a photo's files. It is stored, so that a run can catch up."""

import re
from contextlib import suppress
from typing import BinaryIO

from codir.runtime.imaging import colour_spaces, containers, jpeg_xl_header, raw
from codir.runtime.imaging.colour_spaces import ColourSpace

# Raise it with any change to the metadata or the pixels that a file gives. The next run then reads
# every file's metadata again, and decodes those that `decodes_differently` names. 0.2 had 0.
READER_VERSION = 1

_NCLX = re.compile(b"colrnclx(..)(..)", re.DOTALL)
_HEADER_BYTES = 2**20


def decodes_differently(file: BinaryIO, since: int) -> bool:
    """Return whether a file gives other pixels than it did in the version `since`.

    Version 0 stretched a RAW file's cropped picture, and took any colour space that is named by
    number, such as HDR's, for sRGB. No pixel is decoded to find out.
    """
    if since >= 1:
        return False
    with suppress(Exception):  # What is too odd for this keeps the picture that it has.
        head = containers.read(file, 0, 16)
        if raw.is_raw(file):
            file.seek(0)
            image, sensor = raw.embedded(file)
            width, height = sorted(image.size, reverse=sensor[0] > sensor[1]) if image else sensor
            return raw.photo_size(sensor, (width, height)) != sensor
        if head.startswith(containers.JPEG_XL):
            header = jpeg_xl_header.read(containers.read(file, 0, containers.MAX_BYTES))
            return header.space != ColourSpace()
        if containers.brand(head):
            meta = next(box for box in containers.boxes(file) if box.kind == b"meta")
            names = "color_primaries", "transfer_characteristics"
            found = _NCLX.findall(meta.read(file, _HEADER_BYTES))
            spaces = (dict(zip(names, map(int.from_bytes, x), strict=True)) for x in found)
            return any(colour_spaces.of_nclx(nclx) != ColourSpace() for nclx in spaces)
    return False
