"""From the bytes of an image file to an upright sRGB picture of a size worth working on."""

import math
import struct
import threading
from contextlib import nullcontext
from dataclasses import dataclass
from io import BytesIO

import pillow_heif
from PIL import ExifTags, Image, ImageStat, UnidentifiedImageError

from codir.errors import CodirError, TooLarge, UnreadableFile
from codir.runtime.imaging import exif, pixels

pillow_heif.register_heif_opener()
# glibc keeps freed blocks of up to 32 MB for the thread that used them. With Pillow's usual 16 MB,
# every worker that once read a huge photo would hold on to its 400 MB.
Image.core.set_block_size(64 * 2**20)

MAX_PIXELS = 120_000_000
PREVIEW_SIDE = 512
# MPO comes with JPEG. Pillow's other decoders are less tested, and one runs Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")

_NETWORK_SIDE = 299
_MAX_FRAMES = 300
_BLANK_CONTRAST = 10  # standard deviation, in grey levels
# A decoded pixel takes 4 to 16 bytes, so anything larger than a phone photo waits its turn.
_LARGE_PIXELS = 13_000_000
_one_large_at_a_time = threading.Lock()

_RAW = "it is a camera RAW file. Export it as JPEG and use that"


@dataclass(frozen=True)
class Picture:
    """A photo, ready for the network.

    `image` is upright 8-bit sRGB. It is reduced when the original is large, and squeezed too when
    that is a very long panorama; `width` and `height` are always the upright original's.
    """

    image: Image.Image
    width: int
    height: int
    taken_at: str | None = None
    camera: str | None = None

    @classmethod
    def from_image(cls, image: Image.Image) -> "Picture":
        """The current frame of a Pillow image, which is left as it is."""
        return _picture(image, image.size)

    def preview(self) -> bytes:
        """A JPEG of at most 512 px a side, with no EXIF or other metadata."""
        scale = min(1, PREVIEW_SIDE / max(self.width, self.height))
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        jpeg = BytesIO()
        self.image.resize(size, Image.Resampling.BICUBIC).save(jpeg, "JPEG", quality=85)
        return jpeg.getvalue()


def decode(data: bytes, name: str, max_pixels: int = MAX_PIXELS) -> Picture:
    """Read an image by its content. `name` only appears in error messages."""
    # Pillow has a limit of its own, for the whole process, which must not undercut ours.
    if Image.MAX_IMAGE_PIXELS is not None:
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, max_pixels)
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as image:
            if _is_raw(image, data):
                raise UnreadableFile(f"Cannot read {name}: {_RAW}.")
            if image.format == "HEIF" and _ends_early(data):
                raise EOFError("the picture data ends early")
            return _best_frame(image, max_pixels)
    except Image.DecompressionBombError:
        raise TooLarge(
            f"Cannot read {name}: it has more than the limit of {max_pixels:,} pixels. "
            "Scale it down."
        ) from None
    except UnidentifiedImageError:
        raise UnreadableFile(f"Cannot read {name}: {_why_unidentified(data)}.") from None
    except (CodirError, MemoryError):
        raise
    except Exception as error:  # The decoders report damage with a dozen exception types.
        raise UnreadableFile(
            f"Cannot read {name}: it is damaged or cut short ({str(error).strip()}). "
            "Copy or export it again."
        ) from error


def _best_frame(image: Image.Image, max_pixels: int) -> Picture:
    """The first frame that shows something, or failing that the least blank one."""
    best = _frame(image, max_pixels)
    # These two name their main picture; the others are depth maps, gain maps or a second eye.
    if image.format in ("MPO", "HEIF") or not getattr(image, "is_animated", False):
        return best
    budget = max_pixels
    for index in range(1, _MAX_FRAMES):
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
    width, height = size = image.size
    if width * height > max_pixels:
        raise Image.DecompressionBombError
    factor = _reduction(size)
    image.draft(None, (width // factor, height // factor))
    # A progressive JPEG is buffered whole, however small the draft.
    held = size if image.info.get("progressive") else image.size
    with _one_large_at_a_time if math.prod(held) > _LARGE_PIXELS else nullcontext():
        picture = _picture(image, size)
        if not getattr(image, "is_animated", False):
            image.close()  # frees the pixels before the next large photo starts
    return picture


def _picture(image: Image.Image, size: tuple[int, int]) -> Picture:
    image.load()  # first, because loading a TIFF turns it and drops its orientation tag
    tags = exif.read(image)
    factor = _reduction(image.size)
    factors = max(factor, image.width // 4096), max(factor, image.height // 4096)
    small = pixels.to_srgb(image, factors)
    if tags.turn is not None:
        small = small.transpose(tags.turn)
    width, height = size[::-1] if tags.swaps_sides else size
    return Picture(small, width, height, tags.taken_at, tags.camera)


def _reduction(size: tuple[int, int]) -> int:
    """The largest whole factor that leaves enough for the preview and for the network."""
    return max(1, min(max(size) // PREVIEW_SIDE, min(size) // _NETWORK_SIDE))


def _contrast(picture: Picture) -> float:
    return max(ImageStat.Stat(picture.image).stddev)


def _is_raw(image: Image.Image, data: bytes) -> bool:
    """Most RAW formats are TIFF files in which Pillow finds only a thumbnail."""
    if image.format != "TIFF":
        return False
    tags = image.getexif()
    is_thumbnail = tags.get(ExifTags.Base.NewSubfileType) == 1
    return is_thumbnail or ExifTags.Base.DNGVersion in tags or data[8:11] == b"CR\x02"


def _ends_early(data: bytes) -> bool:
    """Whether a HEIF file stops inside its picture data, whose lost tiles libheif leaves black."""
    start = 0
    while start + 16 <= len(data):
        size, kind, long_size = struct.unpack_from(">I4sQ", data, start)
        start += max(8, long_size if size == 1 else size)
        if kind == b"mdat":
            return start > len(data)
    return False


def _why_unidentified(data: bytes) -> str:
    brand = data[8:12] if data[4:8] == b"ftyp" else b""
    if not data:
        return "it is empty. Copy or export it again"
    if brand == b"crx " or data.startswith((b"FUJIFILM", b"IIRO", b"IIU\0")):
        return _RAW
    if brand.startswith((b"iso", b"mp4", b"qt", b"M4V", b"3gp")) or data[:4] == b"\x1aE\xdf\xa3":
        return "it is a video. Save one frame as a photo and use that"
    return (
        "it is not an image of a supported kind, or it is damaged or cut short. "
        "Use JPEG, PNG, WebP, AVIF, HEIC, GIF, TIFF or BMP"
    )
