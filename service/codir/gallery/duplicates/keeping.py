"""Keeping one copy of a picture, with the work that was done on the others."""

from collections.abc import Sequence
from dataclasses import replace

from codir.errors import InvalidInput, TooLarge
from codir.gallery import stored_images
from codir.gallery.duplicates.groups import MAX_IN_GROUP
from codir.gallery.labels.marked_boxes import Version, carried
from codir.gallery.trash import transitions
from codir.gallery.trash.transitions import Deletion
from codir.store.metadata import Value, joined
from codir.store.records import examples, fingerprints, taught
from codir.store.records.queries import Records
from codir.store.records.record import Record


def keep(records: Records, id: str, remove: Sequence[str], deletion: str | None) -> Record:
    """Merge other images into one, and move them to the trash with their files kept out."""
    if not remove or id in remove:
        raise InvalidInput("Name the copy to keep in `id`, and the other copies in `remove`.")
    if len(remove) > MAX_IN_GROUP:
        raise TooLarge(f"One request removes up to {MAX_IN_GROUP} copies. Send fewer.")
    kept = stored_images.find(records, id)
    others = [stored_images.find(records, other) for other in dict.fromkeys(remove)]
    # What a user said of any copy comes before what the other copies' files say.
    for other in others:
        values = {key: x for key, x in other.user_metadata.items() if x is not None}
        kept = _gaining(kept, values, overrules_file=True)
        boxes = carried(records, other, Version(kept.content, records.preview(kept)))
        kept = kept.marked(other.marks | kept.marks, boxes | kept.boxes)
    for other in others:
        in_file = {key: x for key, x in other.metadata.items() if key != "folder"}
        kept = _gaining(kept, in_file, overrules_file=False)
        transitions.delete(records, other, Deletion(ignore=True, name=deletion))
        examples.recall(records, other.content.hash, other.marks)
    taught.touch(records, [*{label for other in others for label in other.marks}])
    # Or an edit of the kept copy, under a new name, could be taken for one of the others.
    fingerprints.request(records, [kept.number] if kept.sources else [])
    return records.save(kept)


def _gaining(record: Record, metadata: dict[str, Value], overrules_file: bool) -> Record:
    """Return the record with the values that it lacks. Lists add up."""
    own, patch = record.metadata, dict[str, Value | None]()
    for key, value in metadata.items():
        if key in own and (isinstance(value, list) or isinstance(own[key], list)):
            patch[key] = joined(own[key], value)
        elif key not in record.user_metadata and (overrules_file or key not in own):
            patch[key] = value
    gained = record.patched({key: x for key, x in patch.items() if x != own.get(key)})
    # Nobody has chosen between such a value and this copy's sidecar, so they are in conflict.
    unchosen = patch.keys() - record.user_metadata.keys() - {"keywords"}
    return replace(gained, base={key: x for key, x in gained.base.items() if key not in unchosen})
