"""JPEG XL, through libjxl. Its Pillow plugin decodes all as it opens, so the size is read here."""

from io import BytesIO

from PIL import Image
from pillow_jxl import Decoder

from codir.runtime.imaging import containers, stripping

_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def size(data: bytes) -> tuple[int, int]:
    """Return width and height from the SizeHeader (ISO/IEC 18181-1), read lowest bit first."""
    head = data[:12]
    if head.startswith(b"\0"):
        file = BytesIO(data)
        parts = [box for box in containers.boxes(file) if box.kind in (b"jxlc", b"jxlp")]
        # A codestream in pieces has each one's number before it.
        head = b"".join(box.read(file, 16)[4 * (box.kind == b"jxlp") :] for box in parts[:12])
    bits = int.from_bytes(head[2:12], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eighths else take((9, 13, 18, 30)[take(2)]) + 1

    in_eighths = take(1)
    height = side()
    if not (ratio := take(3)):
        return side(), height
    across, down = _RATIOS[ratio - 1]
    return height * across // down, height


def read(data: bytes) -> Image.Image:
    """Return the upright picture or, of a repacked JPEG, that JPEG."""
    is_jpeg, info, pixels, profile, *_ = Decoder(num_threads=0)(stripping.without_metadata(data))
    if is_jpeg:
        return Image.open(BytesIO(stripping.without_metadata(bytes(pixels))), formats=["JPEG"])
    mode = info.mode.replace("F;16", "F")
    image = Image.frombuffer(mode, (info.width, info.height), pixels, "raw", mode, 0, 1)
    image.info["icc_profile"] = bytes(profile)
    return image
