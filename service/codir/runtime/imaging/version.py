"""The version of what is read from a photo's files. It is stored, so that a run can catch up."""

from contextlib import suppress
from typing import BinaryIO

import pillow_heif

from codir.runtime.imaging import colour_spaces, containers, orientation, raw

# Raise it with any change to the metadata or the pixels that a file gives. The next run then reads
# every file's metadata again, and decodes those that `decodes_differently` names. 0.2 had 0.
READER_VERSION = 1


def decodes_differently(file: BinaryIO, since: int) -> bool:
    """Return whether a file gives other pixels than it did in the version `since`.

    Version 0 stretched a RAW file's cropped picture, and took the colour space that a HEIF or AVIF
    names by number, such as HDR's, for sRGB. Of a file on disk, only the headers are read.
    """
    if since >= 1:
        return False
    path = getattr(file, "name", None)
    with suppress(Exception):  # What is too odd for this keeps the picture that it has.
        if raw.is_raw(file):
            file.seek(0)
            image, sensor = raw.embedded(path or file)
            if image is None:
                return False
            is_sideways = orientation.turn(image) in orientation.SWAPPING_SIDES
            return raw.photo_size(sensor, image.size[::-1] if is_sideways else image.size) != sensor
        if containers.brand(containers.read(file, 0, 16)):
            # Only the main picture counts: an ordinary photo may carry an HDR version too.
            info = pillow_heif.open_heif(file, lazy_read=bool(path), filename=path).info
            return colour_spaces.of_nclx(info.get("nclx_profile")) != colour_spaces.ColourSpace()
    return False
