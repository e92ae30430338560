"""Another model's analyses, kept by the image's hash until a reindex has them all."""

from sqlalchemy import delete, exists, func, select

from codir.store.records.queries import IMAGES, Records
from codir.store.records.record import Analysis, Record
from codir.store.records.rows import analysis_of, analysis_row
from codir.store.records.schema import images, staged
from codir.store.records.statements import equals, upsert

_FIND = select(staged).where(equals(staged.c.bundle), equals(staged.c.hash))


def stage(records: Records, bundle: str, hash: str, analysis: Analysis, from_file: bool) -> None:
    """Store a model's analysis of the picture with this hash."""
    row = analysis_row(analysis) | {"bundle": bundle, "hash": hash, "from_file": from_file}
    upsert(records.db, staged, [row])


def find(records: Records, bundle: str, hash: str) -> tuple[Analysis, bool] | None:
    """Return a staged analysis, and whether it was made from a file and not from the preview."""
    row = records.db.execute(_FIND, {"bundle": bundle, "hash": hash}).first()
    return (analysis_of(*row[-4:]), row.from_file) if row else None


def lacking(records: Records, bundle: str, after: int, limit: int) -> list[Record]:
    """Return the next images of which a model has no staged analysis."""
    seen = exists().where(staged.c.bundle == bundle, staged.c.hash == images.c.hash)
    unseen = IMAGES.where(images.c.number > after, ~seen)
    return records.select(unseen.order_by(images.c.number).limit(limit))


def count(records: Records, bundle: str) -> int:
    return records.db.scalar(select(func.count()).where(staged.c.bundle == bundle)) or 0


def clear(records: Records) -> None:
    records.db.execute(delete(staged))
