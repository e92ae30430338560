"""The little that we take from a photo's EXIF block: which way is up, when, and what camera."""

import re
from dataclasses import dataclass
from datetime import datetime

from PIL import Image
from PIL.ExifTags import IFD, Base

_TURNS: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Tags:
    turn: Image.Transpose | None = None
    swaps_sides: bool = False
    taken_at: str | None = None
    camera: str | None = None


def read(image: Image.Image) -> Tags:
    try:
        main = image.getexif()
        details = main.get_ifd(IFD.Exif)
        orientation = main.get(Base.Orientation)
        dates = details.get(Base.DateTimeOriginal), details.get(Base.DateTimeDigitized)
        return Tags(
            turn=_TURNS.get(orientation),
            swaps_sides=orientation in (5, 6, 7, 8),
            taken_at=next(filter(None, map(_iso, (*dates, main.get(Base.DateTime)))), None),
            camera=_camera(_text(main.get(Base.Make)), _text(main.get(Base.Model))),
        )
    except Exception:  # Editors often mangle this block, and the picture is still good.
        return Tags()


def _iso(value: object) -> str | None:
    """The time on the camera's clock, with no zone, so that a date means the day it was there."""
    try:
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", _text(value))[:6])
        return datetime(year, month, day, hour, minute, second).isoformat()
    except ValueError:  # includes the zeros of a clock that was never set
        return None


def _camera(make: str, model: str) -> str | None:
    # "NIKON CORPORATION" makes the "NIKON D90", but "Apple" makes the "iPhone 15".
    repeats_make = model.lower().split()[:1] == make.lower().split()[:1]
    return (model if repeats_make else f"{make} {model}").strip() or None


def _text(value: object) -> str:
    return value.split("\0")[0].strip()[:100] if isinstance(value, str) else ""
