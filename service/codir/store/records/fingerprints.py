"""Fingerprints of the pictures that a new file may be an edited version of.

Each is made from a preview when it is first needed, and kept.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, FromClause, select, update

from codir.store.records.queries import Records
from codir.store.records.schema import exclusions, fingerprints, images, previews, trash
from codir.store.records.statements import upsert


@dataclass(frozen=True, eq=False)
class FingerprintColumn:
    """The fingerprints of one table, by its `key`, and where their previews are."""

    key: Column[Any]
    preview: Column[bytes]
    with_previews: FromClause

    def stored(self, records: Records) -> dict[Any, bytes]:
        """Return the fingerprints that have been made."""
        made = self.key.table.c.fingerprint
        return dict(records.db.execute(select(self.key, made).where(made != b"")).all())

    def lacking(self, records: Records, limit: int) -> dict[Any, bytes]:
        """Return the previews of some pictures whose fingerprints are still to be made."""
        rows = select(self.key, self.preview).select_from(self.with_previews)
        unmade = rows.where(self.key.table.c.fingerprint.is_(None))
        return dict(records.db.execute(unmade.limit(limit)).all())

    def save(self, records: Records, key: Any, fingerprint: bytes) -> None:
        own = update(self.key.table).where(self.key == key)
        records.db.execute(own.values(fingerprint=fingerprint))


_SAME_IMAGE = fingerprints.c.number == previews.c.number
OF_IMAGES = FingerprintColumn(
    fingerprints.c.number, previews.c.jpeg, fingerprints.join(previews, _SAME_IMAGE)
)
OF_TRASH = FingerprintColumn(trash.c.id, trash.c.preview, trash)
OF_EXCLUSIONS = FingerprintColumn(exclusions.c.id, exclusions.c.preview, exclusions)


def request(records: Records, numbers: Iterable[int]) -> None:
    """Have these images fingerprinted too, although they carry no user's work."""
    unlisted = images.c.number.not_in(select(fingerprints.c.number))
    wanted = select(images.c.number).where(images.c.number.in_(numbers), unlisted)
    rows = [{"number": number, "fingerprint": None} for number in records.db.scalars(wanted)]
    upsert(records.db, fingerprints, rows)
