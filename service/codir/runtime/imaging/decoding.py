"""From the bytes of an image file to a picture, by the decoder that its content calls for."""

import math
import threading
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from io import BytesIO

import pillow_heif
from PIL import Image, ImageStat, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from codir.errors import TooLarge, UnreadableFile
from codir.runtime.imaging import (
    containers,
    damage,
    jpeg_xl,
    jpeg_xl_header,
    mending,
    raw,
    stripping,
)
from codir.runtime.imaging.picture import Picture, Size, draft_size, reduction

pillow_heif.register_heif_opener()
# glibc keeps freed blocks of up to 32 MB for the thread that used them. With Pillow's usual 16 MB,
# every worker that once read a huge photo would hold on to its 400 MB.
Image.core.set_block_size(64 * 2**20)

MAX_PIXELS = 120_000_000
# An MPO file is read as the JPEG that it begins with.
# Pillow's other decoders are less tested, and one runs Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")

_MAX_EXIF = 2**20  # Pillow makes an object of each number in the tag that it is asked for.
_HEIF_ERRORS = (ValueError, EOFError, SyntaxError, RuntimeError)
_BLANK_CONTRAST = 10  # standard deviation, in grey levels
# A decoded pixel takes 4 to 16 bytes, so anything larger than a phone photo waits its turn.
_LARGE_PIXELS = 13_000_000
_one_large_at_a_time = threading.RLock()
# An ordinary JPEG is read at an eighth of its sides, so a phone's 200 megapixels are no burden.
_JPEG_ALLOWANCE = 2


def decode(
    data: bytes, name: str, max_pixels: int = MAX_PIXELS, side: int | None = None
) -> Picture:
    """Read an image by its content. `name` only appears in error messages.

    Given the `side` of a network's input, a large HEIC is read from a thumbnail that covers it.
    """
    # Pillow has a limit of its own, for the whole process, which must not undercut ours.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, _JPEG_ALLOWANCE * max_pixels)
    try:
        return _decode(data, max_pixels, side)
    except Image.DecompressionBombError:
        raise TooLarge(
            f"Cannot read {name}: it has more than the limit of {max_pixels:,} pixels. "
            "Scale it down, or raise CODIR_MAX_PIXELS."
        ) from None
    except UnidentifiedImageError:
        raise UnreadableFile(f"Cannot read {name}: {_why_unidentified(data)}.") from None
    except UnreadableFile as error:  # A decoder's own reason.
        raise UnreadableFile(f"Cannot read {name}: {error}.") from None
    except MemoryError:
        raise
    except Exception as error:  # The decoders report damage with a dozen exception types.
        raise UnreadableFile(
            f"Cannot read {name}: it is damaged or cut short ({str(error).strip()}). "
            "Copy or export it again."
        ) from error


def _decode(data: bytes, max_pixels: int, side: int | None) -> Picture:
    """Choose the decoder by the file's first bytes, and return its picture."""
    if raw.is_raw(BytesIO(data)):
        return _raw(data, max_pixels)
    if data.startswith(containers.JPEG_XL):
        header = jpeg_xl_header.read(data)
        with _room_for(header.size, max_pixels):
            image = jpeg_xl.read(damage.without_zero_tail(data, math.prod(header.size)), header)
            return _frame(image, max_pixels)
    data = stripping.without_metadata(data)
    try:
        return _with_pillow(data, max_pixels, side)
    except OSError as error:
        if not data.startswith(containers.JPEG) or isinstance(error, UnidentifiedImageError):
            raise
    with _one_large_at_a_time:
        return _with_pillow(mending.with_end_marker(data), max_pixels)


def _raw(data: bytes, max_pixels: int) -> Picture:
    """Return the picture that the camera embedded, or failing that a development."""
    damage.check_raw(data)
    image, sensor = raw.embedded(BytesIO(data))
    picture = None
    with suppress(OSError):
        picture = image and _frame(image, max_pixels)
    if not picture:
        with _room_for(sensor, max_pixels):
            picture = _frame(raw.developed(BytesIO(data)), max_pixels)
    return Picture(picture.image, *raw.photo_size(sensor, (picture.width, picture.height)))


def _with_pillow(data: bytes, max_pixels: int, side: int | None = None) -> Picture:
    """Return the picture of a file in one of `FORMATS`."""
    with Image.open(BytesIO(data), formats=FORMATS) as image:
        if len(written := damage.written_part(image, data)) < len(data):
            return _with_pillow(written, max_pixels)
        if image.info.get("exif"):
            image.info["exif"] = image.info["exif"][:_MAX_EXIF]
        if image.format == "HEIF":
            return _heif(image, max_pixels, side)
        if image.format == "AVIF":  # Pillow does not tell its colour space, and libheif does.
            with suppress(*_HEIF_ERRORS):
                image.info["nclx_profile"] = pillow_heif.open_heif(data).info.get("nclx_profile")
        return _best_frame(image, max_pixels)


def _heif(image: Image.Image, max_pixels: int, side: int | None) -> Picture:
    """Return a HEIF's main picture, never a depth map, or its thumbnail if that covers `side`.

    Of a picture past the limit, the largest thumbnail is all that is read.
    """
    size = image.size
    # pillow-heif takes only a thumbnail of the same shape, turn, crop and colour profile.
    if math.prod(size) > max_pixels:
        for longest in sorted(image.info["thumbnails"], reverse=True):
            _check_size((longest, longest), max_pixels)
            image.draft(None, (longest, 1) if size[0] > size[1] else (1, longest))
    elif side and reduction(size) > 1:
        image.draft(None, (side, side))
    with _room_for(image.size, max_pixels), closing(image):
        return Picture.from_image(image, size)


def _best_frame(image: Image.Image, max_pixels: int) -> Picture:
    """Return the first frame that shows something, or failing that the least blank one."""
    best = _frame(image, max_pixels)
    if not getattr(image, "is_animated", False):
        return best
    budget = max_pixels
    for index in range(1, stripping.MAX_FRAMES):
        budget -= image.width * image.height
        if budget <= 0 or _contrast(best) > _BLANK_CONTRAST:
            break
        try:
            image.seek(index)
        except EOFError:
            break
        best = max(best, _frame(image, max_pixels), key=_contrast)
    return best


def _frame(image: Image.Image, max_pixels: int) -> Picture:
    """Decode the current frame, at no more than the size that is needed."""
    size = image.size
    is_reduced = image.format == "JPEG" and not image.info.get("progressive")
    _check_size(size, max_pixels * (_JPEG_ALLOWANCE if is_reduced and reduction(size) >= 8 else 1))
    image.draft(None, draft_size(size))
    if isinstance(image, JpegImageFile):
        image.decodermaxblock = 2**26  # In one piece, since after each the thread waits its turn.
    # A progressive JPEG is buffered whole, however small the draft.
    held = size if image.info.get("progressive") else image.size
    with _room_for(held):
        picture = Picture.from_image(image, size)
        if not getattr(image, "is_animated", False):
            image.close()  # frees the pixels before the next large photo starts
    return picture


def _check_size(size: Size, limit: float) -> None:
    if math.prod(size) > limit:
        raise Image.DecompressionBombError


def _room_for(size: Size, limit: float = math.inf) -> AbstractContextManager[object]:
    """Refuse a size past `limit`, and return the lock under which such a picture is decoded."""
    _check_size(size, limit)
    return _one_large_at_a_time if math.prod(size) > _LARGE_PIXELS else nullcontext()


def _contrast(picture: Picture) -> float:
    return max(ImageStat.Stat(picture.image).stddev)


def _why_unidentified(data: bytes) -> str:
    """Return why no decoder takes a file, and what to do, for an error message."""
    if not data:
        return "it is empty. Copy or export it again"
    if raw.is_raw(BytesIO(data)):
        return (
            "it is camera RAW of an unknown kind, or it is damaged or cut short. "
            "Export it as JPEG or DNG and use that"
        )
    video = containers.brand(data).startswith((b"iso", b"mp4", b"qt", b"M4V", b"3gp"))
    if video or data[:4] == b"\x1aE\xdf\xa3":
        return "it is a video. Save one frame as a photo and use that"
    if data.startswith((containers.JPEG, containers.PNG, *containers.TIFF, bytes(16))):
        return "it is damaged or cut short, or of a rare kind. Copy or export it again"
    return (
        "it is not an image of a supported kind, or it is damaged or cut short. "
        "Use JPEG, PNG, WebP, AVIF, HEIC, JPEG XL, GIF, TIFF, BMP or camera RAW"
    )
