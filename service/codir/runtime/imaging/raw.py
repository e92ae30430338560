"""Camera RAW, through LibRaw: the picture that the camera embedded, or else a quick development."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from io import BytesIO

from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base

from codir.runtime.imaging import containers, damage, stripping, tiff
from codir.runtime.imaging.picture import Size, is_enough

SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc"}
    | {".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf", ".rw2", ".rwl"}
    | {".sr2", ".srf", ".srw"}
)
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's.
_SENSOR_COLOURS = (32803, 34892)  # A colour filter array, and linear RAW.


def is_raw(data: bytes) -> bool:
    """Return whether a file is for LibRaw, by its content."""
    if data.startswith((containers.FUJI_RAW, *containers.RAW_TIFF, b"\0MRM")):
        return True
    if containers.brand(data) == b"crx " or data[6:14] == b"HEAPCCDR":
        return True
    if not data.startswith(containers.TIFF):
        return False
    # Most are TIFF files whose first picture is a thumbnail, or is none that Pillow can read.
    tags = tiff.Directory(BytesIO(data))
    return (
        tags.number(Base.NewSubfileType) == 1
        or tags.number(Base.PhotometricInterpretation) in _SENSOR_COLOURS
        or Base.DNGVersion in tags.entries
        or (Base.Make in tags.entries and Base.ImageWidth not in tags.entries)
        or data[8:11] == b"CR\x02"
    )


def read(
    data: bytes, room_for: Callable[[Size], AbstractContextManager[object]]
) -> tuple[Image.Image, Size]:
    """Return a picture that says which way is up, and the upright size of the sensor.

    A development happens inside `room_for`, which may refuse the size or wait for memory.
    """
    import rawpy  # It brings an OpenMP runtime, which most processes never need.

    damage.check_raw(data)
    try:
        with rawpy.imread(BytesIO(data)) as raw:
            size, flip = (raw.sizes.width, raw.sizes.height), raw.sizes.flip
            upright = size[::-1] if flip & 4 else size
            with suppress(rawpy.LibRawNonFatalError, OSError, ValueError):
                embedded = raw.extract_thumb().data
                if isinstance(embedded, bytes):
                    jpeg = BytesIO(stripping.without_metadata(embedded))
                    image: Image.Image = Image.open(jpeg, formats=["JPEG"])
                else:
                    image = Image.fromarray(embedded.squeeze())
                if is_enough(image.size):
                    turned = (image.width < image.height) != (size[0] < size[1])
                    image.getexif()[Base.Orientation] = 1 if turned else _ORIENTATIONS[flip & 7]
                    return image, upright
            with room_for(size):
                half = is_enough((size[0] // 2, size[1] // 2))
                pixels = raw.postprocess(half_size=half, use_camera_wb=True)
            return Image.fromarray(pixels.squeeze()), upright
    except rawpy.LibRawFileUnsupportedError:
        raise UnidentifiedImageError from None
    except rawpy.LibRawError as error:
        raise OSError(*(a.decode() if isinstance(a, bytes) else a for a in error.args)) from None
