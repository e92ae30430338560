"""12-megapixel files as phones and cameras write them, made of small photos."""

from collections.abc import Callable
from functools import partial
from itertools import count, cycle
from typing import NamedTuple

import numpy as np
from PIL import Image

from tests.runtime.imaging.files import display_p3, dng, exif, heic, saved, with_embedded

# A HEIC takes seconds to encode. So there are few pictures, and each file has a serial number.
PICTURES = 3
_SERIAL = "serial 000000000"


class Kind(NamedTuple):
    title: str
    suffix: str
    count: int  # Files in a turn: enough for several seconds.
    write: Callable[[Image.Image], bytes]

    def files(self, photos):
        """Distinct files without end. codir knows a file by its hash, and reads each anew."""
        pictures = [self.write(enlarged(photo)) for photo in photos[:PICTURES]]
        for number, data in zip(count(), cycle(pictures)):
            yield data.replace(_SERIAL.encode(), b"serial %09d" % number, 1)


def enlarged(photo):
    """12 megapixels, with the grain that makes a phone's JPEG 3 MB."""
    grain = Image.fromarray(np.random.default_rng(0).integers(256, size=(750, 1000, 3), dtype="u1"))
    blended = Image.blend(Image.open(photo).convert("RGB").resize(grain.size), grain, 0.1)
    return blended.resize((4000, 3000), Image.Resampling.BILINEAR)


def _jpeg(image, **options):
    return saved(image, "JPEG", quality=95, exif=exif(Model=_SERIAL), **options)


def _heic(image, **options):
    return heic(image, quality=60, icc_profile=display_p3(), exif=exif(Model=_SERIAL), **options)


def _raw(image):
    return with_embedded(dng(image, Model=_SERIAL), saved(image, "JPEG", quality=85))


KINDS = {
    "jpeg": Kind("JPEG", ".jpg", 200, _jpeg),
    "jpeg-p3": Kind("JPEG in Display P3", ".jpg", 150, partial(_jpeg, icc_profile=display_p3())),
    "heic": Kind("HEIC", ".heic", 300, _heic),
    "heic-bare": Kind("HEIC without a thumbnail", ".heic", 16, partial(_heic, thumbnails=())),
    "raw": Kind("RAW, with a JPEG of full size inside", ".dng", 50, _raw),
}
