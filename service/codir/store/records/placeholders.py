"""The images whose previews were made from a thumbnail, and are still to be made in full."""

from sqlalchemy import select

from codir.store.records.queries import IMAGES, Records
from codir.store.records.record import Record
from codir.store.records.schema import images, placeholder_previews
from codir.store.records.statements import Prepared, equals

_NUMBER = Prepared(
    select(placeholder_previews.c.number).where(equals(placeholder_previews.c.number))
)


def preview(records: Records, record: Record) -> tuple[bytes, bool]:
    """Return an image's preview, and whether that is a placeholder."""
    return records.preview(record), _NUMBER.scalar(records.db, number=record.number) is not None


def after(records: Records, number: int, limit: int) -> list[Record]:
    """Return the next images with a placeholder, in their order of arrival."""
    later = (
        select(placeholder_previews.c.number)
        .where(placeholder_previews.c.number > number)
        .order_by(placeholder_previews.c.number)
    )
    found = IMAGES.where(images.c.number.in_(later.limit(limit)))
    return records.select(found.order_by(images.c.number))
