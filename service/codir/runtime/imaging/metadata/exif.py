"""EXIF, as cameras and Windows write it."""

from PIL.ExifTags import GPS, Base

from codir.runtime.imaging.metadata import values
from codir.runtime.imaging.metadata.values import Fields
from codir.runtime.imaging.tiff import Directory


def fields(directories: list[Directory]) -> Fields:
    """Return what the EXIF and main directories say. DateTime is the last edit's, and unused."""

    def holder(tag: int) -> Directory:
        return next((found for found in directories if tag in found.entries), directories[0])

    def raw(tag: int) -> bytes:
        return holder(tag).raw(tag)

    stars = next(iter(holder(Base.Rating).numbers(Base.Rating)), values.text(raw(Base.Rating)))
    return values.present(
        taken_at=values.moment(raw(Base.DateTimeOriginal)),
        digitised_at=values.moment(raw(Base.DateTimeDigitized)),
        camera=values.camera(raw(Base.Make), raw(Base.Model)),
        keywords=values.keywords(raw(Base.XPKeywords).decode("utf-16-le", "ignore").split(";")),
        rating=values.rating(stars),
        title=values.text(raw(Base.XPTitle).decode("utf-16-le", "ignore")),
        caption=values.caption(raw(Base.ImageDescription)),
    )


def position(directories: list[Directory]) -> Fields:
    """Return the latitude and longitude in the first of the GPS directories."""
    gps = directories[0]
    return values.position(
        values.degrees(gps.numbers(GPS.GPSLatitude), gps.raw(GPS.GPSLatitudeRef)),
        values.degrees(gps.numbers(GPS.GPSLongitude), gps.raw(GPS.GPSLongitudeRef)),
    )
