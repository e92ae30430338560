"""Which way is up."""

from PIL import Image
from PIL.ExifTags import Base

_TURNS: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SWAPPING_SIDES = [_TURNS[number] for number in (5, 6, 7, 8)]


def turned(image: Image.Image, orientation: int) -> Image.Image:
    """Return an image as one of EXIF's eight orientations shows it."""
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def between(old: int, new: int) -> int:
    """Return the orientation that turns a picture shown by `old` into that shown by `new`."""
    corners = Image.frombytes("L", (2, 2), b"abcd")
    shown, wanted = turned(corners, old), turned(corners, new)
    return next(number for number in range(1, 9) if turned(shown, number) == wanted)


def turn(image: Image.Image) -> Image.Transpose | None:
    """Return the transposition that makes an image upright, if its EXIF asks for one."""
    try:
        return _TURNS.get(image.getexif().get(Base.Orientation))
    except Exception:  # Editors often mangle this block, and the picture is still good.
        return None
