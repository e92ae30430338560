"""Whether an index that opens really holds what the records say, told without reading them all."""

from codir.store.index import filters
from codir.store.index.interface import Index
from codir.store.records.queries import Records

REVISION = "index revision"
_MOST_NOTES = 100_000


def revision(records: Records) -> int:
    """How many times the index has been made durable. The index keeps the same number."""
    return int(records.fact(REVISION) or 0)


def wrong_revision(index: Index, records: Records) -> str | None:
    """Ask before the notes are worked off, which would give the index the right number."""
    found, expected = index.revision(), revision(records)
    # A crash can come between the index's taking a revision and the records' doing so.
    if found == expected or (found == expected + 1 and records.notes(0, 1)):
        return None
    return f"it is at revision {found:,}, and the records at {expected:,}"


def wrong_count(index: Index, records: Records) -> str | None:
    """Ask after the notes are worked off. Other processes may have left more since."""
    found, expected = index.count(filters.EVERYTHING), records.tally("image")
    if abs(found - expected) <= len(records.notes(index.seen, _MOST_NOTES)):
        return None
    return f"it holds {found:,} images, and the records {expected:,}"
