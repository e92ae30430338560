"""Taking an image out of the collection, and an entry out of the trash."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codir.gallery.analysis import BATCH_SIZE
from codir.gallery.labels.taxonomy import Taxonomy
from codir.store.databases.interface import Database
from codir.store.records import examples, exclusions, placeholders, trash
from codir.store.records.exclusions import Exclusion
from codir.store.records.queries import Records
from codir.store.records.record import Record, Source
from codir.store.records.trash import Reason, TrashEntry


@dataclass(frozen=True)
class Deletion:
    """How a user wants images deleted. `name` lets one restore undo it all."""

    ignore: bool = False
    permanent: bool = False
    name: str | None = None


def delete(records: Records, record: Record, deletion: Deletion) -> None:
    """Delete an image at a user's request. Its files are not touched."""
    ignored = deletion.ignore and bool(record.sources)
    if not deletion.permanent:
        _make_room(records, record, "deleted")
    if ignored:
        exclude(records, record, record.sources, deletion)
    if deletion.permanent:
        examples.retire(records, record)
        records.delete(record)
    else:
        move_to_trash(records, record, "deleted", ignored, deletion.name)


def exclude(records: Records, record: Record, files: Sequence[Source], deletion: Deletion) -> None:
    """Keep some or all of an image's files out of later runs."""
    earlier = exclusions.by_id(records, record.id)
    paths = {file.path for file in files}
    kept = {x: hash for x, hash in earlier.files.items() if x.path not in paths} if earlier else {}
    kept |= {file: record.hash_of(file) for file in files}
    picture = records.preview(record), record.content.taken_at
    exclusions.save(records, Exclusion(record.id, record.name, *picture, kept, deletion.name))


def move_to_trash(
    records: Records,
    record: Record,
    reason: Reason,
    ignored: bool = False,
    deletion: str | None = None,
) -> None:
    """Move an image to the trash, with all that is known of it."""
    trashed = record
    if earlier := _make_room(records, record, reason):
        # An upload of a picture that is kept out. Deleting it must not let the files back in.
        trashed = record.inheriting(earlier.record, earlier.record.boxes)
        trashed = replace(trashed, sources=earlier.record.sources)
        ignored = True
    preview = placeholders.preview(records, record)
    bundle = records.fact("bundle") or ""
    trash.save(records, TrashEntry(trashed, *preview, bundle, reason, ignored, deletion))
    examples.retire(records, record)
    records.delete(record)


def with_current_labels(entry: TrashEntry, taxonomy: Taxonomy) -> Record:
    """Return an entry's record, with its marks spelled as the model in use spells their labels."""
    return taxonomy.respelled(entry.record)


def erase_for_return(records: Records, entry: TrashEntry) -> None:
    """Erase an entry whose work the caller is storing in the collection again."""
    trash.erase(records, [entry.record.id])
    examples.recall(records, entry.record.content.hash, entry.record.marks)


def erase(database: Database, ids: Sequence[str]) -> None:
    """Erase entries for good, a batch to a transaction."""
    for start in range(0, len(ids), BATCH_SIZE):
        with database.write() as records:
            trash.erase(records, ids[start : start + BATCH_SIZE])


def _make_room(records: Records, record: Record, reason: Reason) -> TrashEntry | None:
    """Free an id in the trash. Return the entry that holds it if that is this picture, kept out.

    A deleted record gives way to the next deleted one. Any other entry gets a new id.
    """
    earlier = trash.by_id(records, record.id)
    if earlier is None or (earlier.reason == reason == "deleted" and not earlier.ignored):
        return None
    if earlier.ignored and earlier.record.content.hash == record.content.hash:
        return earlier
    new_id = f"{record.id[:100]}-{uuid.uuid4().hex[:8]}"
    trash.rename(records, record.id, new_id)
    if earlier.ignored:
        exclusions.rename(records, record.id, new_id)
    return None
