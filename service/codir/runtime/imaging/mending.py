"""Mending a JPEG that has all its pixels and lacks its end marker."""

import random
import re
from io import BytesIO

from PIL.JpegImagePlugin import JpegImageFile

from codir.runtime.imaging import containers
from codir.runtime.imaging.damage import Incomplete

_OWN_ZEROS = 8  # So many at a JPEG's end may be picture data.
_END = b"\xff\xd9"
_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]([\x01-\x04])")
# Enough for several blocks after each of the eight restart markers, one of which may be due.
_NOISE = random.Random(0).randbytes(4096).replace(b"\xff", b"")
_JUNK = b"".join(_NOISE + bytes([0xFF, 0xD0 + restart % 8]) for restart in range(9))


def with_end_marker(jpeg: bytes) -> bytes:
    """Return `jpeg` with an end marker. Raise Incomplete if it lacked more than that.

    At the marker, libjpeg fills what is missing with grey, and Pillow hides its warning. But the
    pixels are all there just if junk before the marker changes none of them.
    """
    jpeg = jpeg[: len(jpeg.rstrip(b"\0")) + _OWN_ZEROS]
    plain, padded = (JpegImageFile(BytesIO(jpeg + tail + _END)) for tail in (b"", _JUNK))
    progressive = plain.info.get("progressive")
    if progressive and _final_coefficients(jpeg) < 64 * plain.layers:
        raise Incomplete
    scale = 2 if progressive else 8  # Its last scans hold only fine detail.
    for image in plain, padded:
        image.draft(None, (max(1, image.width // scale), max(1, image.height // scale)))
    if plain.tobytes() != padded.tobytes():
        raise Incomplete
    return jpeg + _END


def _final_coefficients(jpeg: bytes) -> int:
    """Count the coefficients of a progressive JPEG whose last bit some scan gives."""
    *_, first = containers.jpeg_segments(BytesIO(jpeg))
    count = 0
    for scan in _SCAN.finditer(jpeg, first.start - 4):
        components = scan[1][0]
        low, high, bits = jpeg[scan.end() + 2 * components :][:3]
        count += 0 if bits & 15 else components * (high - low + 1)
    return count
