"""Checks that an index which opens matches the records, without reading all of either."""

from codir.store.index import filters
from codir.store.index.interface import Index
from codir.store.records.queries import Records

REVISION = "index revision"
_MAX_OUTBOX_ENTRIES = 100_000


def revision(records: Records) -> int:
    """Return how many times the index has been flushed. The index keeps the same number."""
    return int(records.fact(REVISION) or 0)


def wrong_revision(index: Index, records: Records) -> str | None:
    """Describe how the index's revision differs from the records', or return None.

    Call it before the outbox is applied, which would give the index the right number.
    """
    found, expected = index.revision(), revision(records)
    # A crash can come between the index's taking a revision and the records' doing so.
    if found == expected or (found == expected + 1 and records.outbox(0, 1)):
        return None
    return f"it is at revision {found:,}, and the records at {expected:,}"


def wrong_count(index: Index, records: Records) -> str | None:
    """Describe how the index's number of images differs from the records', or return None.

    Call it after the outbox is applied. It allows for entries that other processes add since.
    """
    found, expected = index.count(filters.EVERYTHING), records.tally("image")
    if abs(found - expected) <= len(records.outbox(index.seen, _MAX_OUTBOX_ENTRIES)):
        return None
    return f"it holds {found:,} images, and the records {expected:,}"
