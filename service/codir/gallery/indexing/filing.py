"""What each kind of change to a file means for the records."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from codir.gallery.analysis import Reading
from codir.gallery.indexing.survey import is_gone
from codir.runtime.bundle.files import sha256
from codir.runtime.imaging.metadata.reading import overlaid
from codir.runtime.imaging.metadata.values import Fields
from codir.store.records import sources
from codir.store.records.queries import Records
from codir.store.records.record import Record, Source

Status = Literal["added", "updated", "unchanged", "ignored"]


def store(records: Records, source: Source, reading: Reading, sidecar: Fields) -> Status:
    """A file that is new, moved, or has other bytes."""
    hash = reading.content.hash
    if sources.ignore_as_its_copy(records, source, hash):
        for path in sources.ignored_with(records, hash):
            if path != source.path and not _holds(path, hash):  # It moved, and left its name free.
                sources.free(records, path)
        return "ignored"
    if pair := sources.by_raw_hash(records, hash):  # It left its JPEG, and is still that shot.
        return join(records, pair, replace(source, raw_hash=hash), reading.content.exif, sidecar)
    before = records.by_path(source.path)
    if before and before.content.hash == hash:
        return describe(records, source, reading.content.exif, sidecar)
    source = _described(source, reading.content.exif, sidecar)
    known = records.by_id(reading.id)
    if before and (not known or known.id != before.id):
        _release(records, before, source.path, heir=reading.id)
    if known:
        staying = _staying(known, source)
        name = known.name if staying or known.uploaded else reading.name
        record = replace(known, name=name, content=reading.content, sources=(*staying, source))
        records.pop_fact(f"heir of {known.id}")
    else:
        record = Record(reading.id, reading.name, reading.content, sources=(source,))
        # Marks follow in `drop_replaced`, once the old picture has turned up nowhere else.
        record = replace(record, given=before.given) if before else record
    # A picture that is stored keeps its preview, which may have been made in full meanwhile.
    preview = None if known and known.content.hash == hash else reading.preview
    record = sources.with_what_was_said(records, record, source.path)
    records.save(record, preview, reading.is_rough)
    return "updated" if before or known else "added"


def describe(records: Records, source: Source, inside: Fields, sidecar: Fields) -> Status:
    """A file with the bytes that it had, whose sidecar or folder may have changed."""
    if (old := records.by_path(source.path)) is None:
        return "unchanged"  # Removed by the user just now.
    raw_hash = next(other.raw_hash for other in old.sources if other.path == source.path)
    if raw_hash:
        source = _as_twin(old, replace(source, raw_hash=raw_hash), inside, sidecar)
        new = replace(old, sources=(*_others(old, source.path), source))
    else:
        source = _described(source, inside, sidecar)
        content = replace(old.content, exif=dict(inside))
        new = replace(old, content=content, sources=(*_others(old, source.path), source))
    records.save(new)
    return "unchanged" if new.filled == old.filled else "updated"


def join(records: Records, jpeg: Record, raw: Source, inside: Fields, sidecar: Fields) -> Status:
    """A RAW file becomes one more source of the image that its JPEG holds."""
    before = records.by_path(raw.path)
    if before and before.id != jpeg.id:
        _release(records, before, raw.path, heir=jpeg.id)
    source = _as_twin(jpeg, raw, inside, sidecar)
    new = replace(jpeg, sources=(*_staying(jpeg, source), source))
    records.save(sources.with_what_was_said(records, new, raw.path))
    same = before is not None and before.id == jpeg.id and new.filled == jpeg.filled
    return "unchanged" if same else "updated"


def is_same_shot(jpeg: Record, raw: Fields) -> bool:
    """Cameras count to 9999 and start again, so one name can be two shots."""
    times = jpeg.content.exif.get("taken_at"), raw.get("taken_at")
    return not all(times) or times[0] == times[1]


def drop_replaced(records: Records, limit: int) -> int:
    """Remove up to `limit` images that have lost their last file to another picture."""
    orphans = records.orphans(limit)
    for orphan in orphans:
        records.delete(orphan)
        if heir := records.by_id(records.pop_fact(f"heir of {orphan.id}") or ""):
            records.save(heir.inheriting(orphan))
    return len(orphans)


def forget(records: Records, path: str) -> bool:
    """Forget a file. True if its image went with it."""
    if (record := records.by_path(path)) is None:
        return False
    if record.uploaded or len(record.sources) > 1:
        records.save(replace(record, sources=_others(record, path)))
        return False
    records.delete(record)
    return True


def _release(records: Records, record: Record, path: str, heir: str) -> None:
    record = records.save(replace(record, sources=_others(record, path)))
    if not (record.uploaded or record.sources):
        # Stored, since the run may be stopped before `drop_replaced` hands anything on.
        records.set_fact(f"heir of {record.id}", heir)


def _holds(path: str, hash: str) -> bool:
    try:
        return sha256(Path(path)) == hash
    except OSError:
        return False


def _described(source: Source, inside: Fields, sidecar: Fields) -> Source:
    merged = overlaid(inside, sidecar)
    return replace(source, metadata={key: merged[key] for key in sidecar})


def _as_twin(jpeg: Record, raw: Source, inside: Fields, sidecar: Fields) -> Source:
    """What a DNG file says counts too, where its JPEG is silent."""
    extra = {key: value for key, value in inside.items() if key not in jpeg.content.exif}
    return _described(raw, {**inside, **jpeg.content.exif}, extra | sidecar)


def _others(record: Record, path: str) -> tuple[Source, ...]:
    return tuple(source for source in record.sources if source.path != path)


def _staying(record: Record, new: Source) -> list[Source]:
    return [source for source in _others(record, new.path) if not is_gone(source.path)]
