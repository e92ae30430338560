"""Giving stored images the words of this release, from their stored factors and embeddings."""

from dataclasses import replace

from codir.gallery import stored_images
from codir.gallery.analysis import model_labels
from codir.gallery.bundles import RELABELLED_UP_TO, WORD_RULES
from codir.gallery.collection import Collection
from codir.gallery.jobs import JobKind, Steps
from codir.runtime.readout.readout import Readout
from codir.runtime.readout.vocabulary import RULES_VERSION
from codir.store.records import trash
from codir.store.records.queries import Records
from codir.store.records.record import Record

# A search first waits for the index to take what has been written, so writes stay small.
_PAGE_SIZE = 128


def is_owed(records: Records) -> bool:
    """Return whether some images may have got their words by an earlier release's rules."""
    return records.fact(WORD_RULES) != RULES_VERSION


def finish(collection: Collection) -> None:
    """Do what is left of the job in this thread, since a command may end before another would."""
    with collection.database.read() as records:
        is_needed = is_owed(records)
    if is_needed:
        collection.runner.run(RELABEL)


def _steps(collection: Collection) -> Steps:
    """Relabel a page of images in each transaction, which also records how far the job has come."""
    while True:
        with collection.write() as records:
            if not is_owed(records):
                return
            last = int(records.pop_fact(RELABELLED_UP_TO) or 0)
            if reached := _relabel_page(records, collection.model.readout, last):
                records.set_fact(RELABELLED_UP_TO, str(reached))
            else:
                records.set_fact(WORD_RULES, RULES_VERSION)
        yield


def _relabel_page(records: Records, readout: Readout, last: int) -> int | None:
    """Relabel the next images after the number `last`. Return the new last, or None at the end.

    The trash's entries between them go along, since one that is restored has its old number again.
    """
    if not readout.vocabulary.facets:
        return None
    page = records.after(last, _PAGE_SIZE)
    for record in page:
        analysis, labels = record.content.analysis, _labels(readout, record)
        if labels != analysis.labels:
            content = replace(record.content, analysis=replace(analysis, labels=labels))
            records.save(replace(record, content=content))
    reached = page[-1].number if page else None
    for id in trash.ids_between(records, last, reached):
        if (entry := trash.by_id(records, id)) and entry.bundle == records.fact("bundle"):
            trash.set_labels(records, id, _labels(readout, entry.record))
    return reached


def _labels(readout: Readout, record: Record) -> dict[str, float]:
    return model_labels(readout, stored_images.encoding(record))


RELABEL = JobKind(
    "relabel",
    lambda collection, _: collection.stepwise(lambda: _steps(collection)),
    is_owed=is_owed,
)
