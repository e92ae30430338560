"""EXIF, as cameras and Windows write it."""

from collections.abc import Mapping
from typing import Any

from PIL.ExifTags import GPS, Base

from codir.runtime.imaging.metadata import values
from codir.runtime.imaging.metadata.values import Fields

Tags = Mapping[int, Any]


def fields(tags: Tags) -> Fields:
    """`tags` holds the main directory and the EXIF one. DateTime is the last edit's, and unused."""
    return values.present(
        taken_at=values.moment(_bytes(tags.get(Base.DateTimeOriginal))),
        digitised_at=values.moment(_bytes(tags.get(Base.DateTimeDigitized))),
        camera=values.camera(tags.get(Base.Make), tags.get(Base.Model)),
        keywords=values.keywords((_windows(tags.get(Base.XPKeywords)) or "").split(";")),
        rating=values.rating(tags.get(Base.Rating)),
        title=values.text(_windows(tags.get(Base.XPTitle))),
        caption=values.caption(_bytes(tags.get(Base.ImageDescription))),
    )


def position(gps: Tags) -> Fields:
    return values.position(
        values.degrees(_numbers(gps.get(GPS.GPSLatitude)), gps.get(GPS.GPSLatitudeRef)),
        values.degrees(_numbers(gps.get(GPS.GPSLongitude)), gps.get(GPS.GPSLongitudeRef)),
    )


def _bytes(value: object) -> object:
    """Pillow reads text as Latin-1, and most programs write UTF-8."""
    return value.encode("latin-1", "replace") if isinstance(value, str) else value


def _windows(value: object) -> str | None:
    return value.decode("utf-16-le", "ignore") if isinstance(value, bytes) else None


def _numbers(value: Any) -> list[float]:
    parts = value if isinstance(value, tuple) else [value]
    return [float(part) for part in parts if hasattr(part, "__float__")]
