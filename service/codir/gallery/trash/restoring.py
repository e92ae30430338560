"""Bringing images back from the trash, and letting excluded files in again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codir.errors import Conflict, InvalidInput, NotFound
from codir.gallery.collection import Collection
from codir.gallery.indexing.indexer import index_files
from codir.gallery.results import Restored
from codir.gallery.trash import transitions
from codir.store.metadata import printable
from codir.store.records import exclusions, trash
from codir.store.records.queries import Records
from codir.store.records.record import Analysis, Source

_MAX_WARNINGS = 100


def not_in_trash(id: str) -> NotFound:
    return NotFound(f"No image in the trash has the id {id!r:.140}.")


def check_restorable(records: Records, id: str) -> str:
    """Return the id, if there is a trashed image or an exclusion of it that can be restored."""
    entry = trash.by_id(records, printable(id))
    if not (entry or exclusions.by_id(records, printable(id))):
        raise not_in_trash(id)
    if entry and records.by_id(id):
        raise Conflict(
            f"{entry.record.name} cannot be restored, since a newer image has its id {id}. "
            "Delete that one permanently first."
        )
    return id


def restore(collection: Collection, ids: Sequence[str]) -> Restored:
    """Restore trashed images and lift their exclusions. One that cannot return gets a warning."""
    database = collection.database

    def analyse(id: str) -> Analysis | None:
        """Return a new analysis, if the collection has changed its model meanwhile."""
        with database.read() as records:
            entry, bundle = trash.by_id(records, id), records.fact("bundle")
        if entry is None or entry.bundle == bundle or not entry.preview:
            return None
        return collection.analyser.analyse_again(entry.record, entry.preview)[0]

    count, warnings, files = 0, [], []
    with collection.using_model():
        for batch in collection.analyser.one_by_one(analyse, ids):
            with collection.write() as records:
                for id, analysis in batch:
                    try:
                        if isinstance(analysis, InvalidInput):
                            raise analysis
                        files += _restore_one(records, collection, id, analysis)
                        count += 1
                    except (InvalidInput, NotFound) as error:
                        warnings.append(str(error))
    _index(collection, files)
    return Restored(restored=count, warnings=warnings[:_MAX_WARNINGS])


def readmit(collection: Collection, id: str) -> None:
    """Let an exclusion's files in again, with the work of their image if the trash has it."""
    with collection.database.write() as records:
        if exclusions.by_id(records, printable(id)) is None:
            raise NotFound(f"No ignored file has the id {id!r:.140}. GET /ignored lists them.")
        entry = trash.by_id(records, id)
        files = None if entry and entry.ignored else _lift_exclusion(records, id)
    if files is None:
        restore(collection, [id])
    else:
        _index(collection, files)


def _lift_exclusion(records: Records, id: str) -> list[Source]:
    """Remove an exclusion, and return its files."""
    exclusion = exclusions.by_id(records, id)
    exclusions.remove(records, id)
    return [*exclusion.files] if exclusion else []


def _index(collection: Collection, files: Sequence[Source]) -> None:
    """Index files that were kept out, and may have changed meanwhile."""
    by_root = defaultdict(list)
    for file in files:
        by_root[Path(file.root or Path(file.path).parent)].append(Path(file.path))
    for root, paths in by_root.items():
        index_files(collection, root, paths)


def _restore_one(
    records: Records, collection: Collection, id: str, analysis: Analysis | None
) -> list[Source]:
    """Restore one id, and return the files that are no longer kept out."""
    entry = trash.by_id(records, id)
    if entry is None:
        return _lift_exclusion(records, check_restorable(records, id))
    files = _lift_exclusion(records, id) if entry.ignored else []
    if not entry.preview or records.by_id(id):
        if not entry.ignored:
            check_restorable(records, id)
            raise InvalidInput(f"{entry.record.name} has no picture yet. It returns with its file.")
        # It has no picture, or an upload of it has its id. Its files bring its work back.
        trash.save(records, replace(entry, ignored=False, reason="missing"))
        return files
    record = transitions.with_current_labels(entry, collection.taxonomies.current(records))
    # Without its lost files, or the next run would send it straight back.
    own = record.sources if entry.reason == "deleted" else ()
    record = replace(record, sources=tuple(x for x in own if not records.by_path(x.path)))
    if analysis:
        record = replace(record, content=replace(record.content, analysis=analysis))
    transitions.erase_for_return(records, entry)
    records.save(record, entry.preview, entry.has_placeholder_preview)
    return files
