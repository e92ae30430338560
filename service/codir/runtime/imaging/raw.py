"""Camera RAW, through LibRaw: the picture that the camera embedded, or else a quick development."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any, BinaryIO

from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base

from codir.runtime.imaging import containers, stripping, tiff
from codir.runtime.imaging.picture import Size, is_enough

SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc"}
    | {".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf", ".rw2", ".rwl"}
    | {".sr2", ".srf", ".srw"}
)
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's.
_SENSOR_COLOURS = (32803, 34892)  # A colour filter array, and linear RAW.
_MARGINS = 1.02  # By which a sensor's unused rows may change its shape.


def is_raw(file: BinaryIO) -> bool:
    """Return whether a file is for LibRaw, by its content."""
    head = containers.read(file, 0, 16)
    if head.startswith((containers.FUJI_RAW, *containers.RAW_TIFF, b"\0MRM")):
        return True
    if containers.brand(head) == b"crx " or head[6:14] == b"HEAPCCDR":
        return True
    if not head.startswith(containers.TIFF):
        return False
    # Most are TIFF files whose first picture is a thumbnail, or is none that Pillow can read.
    tags = tiff.Directory(file)
    return (
        tags.number(Base.NewSubfileType) == 1
        or tags.number(Base.PhotometricInterpretation) in _SENSOR_COLOURS
        or Base.DNGVersion in tags.entries
        or (Base.Make in tags.entries and Base.ImageWidth not in tags.entries)
        or head[8:11] == b"CR\x02"
    )


def embedded(file: str | BinaryIO) -> tuple[Image.Image | None, Size]:
    """Return the camera's own picture, if it has one that will do, and the sensor's upright size.

    The picture is not yet decoded, and says which way is up.
    """
    with _opened(file) as raw:
        size, flip = (raw.sizes.width, raw.sizes.height), raw.sizes.flip
        upright = size[::-1] if flip & 4 else size
        image: Image.Image
        try:
            data = raw.extract_thumb().data
            if isinstance(data, bytes):
                image = Image.open(BytesIO(stripping.without_metadata(data)), formats=["JPEG"])
            else:
                image = Image.fromarray(data.squeeze())
        except Exception:  # There is none, it is broken, or rawpy lacks its kind, such as H.265.
            return None, upright
    is_turned = flip & 4 and (image.width < image.height) != (size[0] < size[1])
    image.getexif()[Base.Orientation] = 1 if is_turned else _ORIENTATIONS[flip & 7]
    return image if is_enough(image.size) else None, upright


def developed(file: BinaryIO) -> Image.Image:
    """Return the upright picture of the sensor's data, at half its size if that is enough."""
    with _opened(file) as raw:
        half = is_enough((raw.sizes.width // 2, raw.sizes.height // 2))
        return Image.fromarray(raw.postprocess(half_size=half, use_camera_wb=True).squeeze())


def photo_size(sensor: Size, picture: Size) -> Size:
    """Return the size of the largest part of a sensor that has the shape of its `picture`.

    A camera that is set to 1:1 or 16:9 crops the picture that it embeds, and not the sensor's data.
    """
    least, most = sorted([sensor[0] / picture[0], sensor[1] / picture[1]])
    if most <= _MARGINS * least:
        return sensor
    return max(1, round(least * picture[0])), max(1, round(least * picture[1]))


@contextmanager
def _opened(file: str | BinaryIO) -> Iterator[Any]:
    """Open a file with LibRaw, and raise its errors as Pillow would."""
    import rawpy  # It brings an OpenMP runtime, which most processes never need.

    try:
        with rawpy.imread(file) as raw:
            yield raw
    except rawpy.LibRawFileUnsupportedError:
        raise UnidentifiedImageError from None
    except rawpy.LibRawError as error:
        raise OSError(*(a.decode() if isinstance(a, bytes) else a for a in error.args)) from None
