"""Which images are copies of each other, and which are still to be compared."""

from collections.abc import Iterable

from sqlalchemy import delete, insert, or_, select

from codir.store.records.queries import IMAGES, Records
from codir.store.records.record import Record
from codir.store.records.schema import copies, images, uncompared


def waiting(records: Records, limit: int) -> list[Record]:
    """Return the first images that are still to be compared."""
    first = select(uncompared.c.number).order_by(uncompared.c.number).limit(limit)
    return records.select(IMAGES.where(images.c.number.in_(first)))


def settle(records: Records, number: int, others: Iterable[int]) -> None:
    """Store the copies that were found of an image, and take it off the waiting list."""
    own = or_(copies.c.number == number, copies.c.other == number)
    known = {x for pair in records.db.execute(select(copies).where(own)) for x in pair}
    if new := [{"number": number, "other": other} for other in others if other not in known]:
        records.db.execute(insert(copies), new)
    records.db.execute(delete(uncompared).where(uncompared.c.number == number))


def pairs(records: Records) -> list[tuple[int, int]]:
    """Return the numbers of every pair of copies."""
    return [(row.number, row.other) for row in records.db.execute(select(copies))]
