"""The two steps of a move: read every image with the new model, then change over at once."""

import json
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from codir.errors import InvalidInput
from codir.gallery import bundles
from codir.gallery.analysis import BATCH_SIZE, Analyser
from codir.gallery.labels import stand_ins
from codir.gallery.labels.taxonomy import Taxonomy, TaxonomyCache
from codir.gallery.process import Process
from codir.runtime.model import Model
from codir.runtime.readout.readout import Readout
from codir.store.databases.interface import Database
from codir.store.records import box_embeddings, examples, staging, taught, trash
from codir.store.records.queries import Records
from codir.store.records.record import Analysis, Record


class Reindexed(BaseModel):
    """The counts of a reindex. Without a change of network, no image is read again."""

    images: int
    from_files: int = 0
    from_previews: int = 0  # Uploaded, or their files are gone.


def stage(database: Database, model: Model, process: Process) -> Generator[int, None, None]:
    """Analyse the images that the new model has not seen yet, yielding how many it has."""

    def unseen() -> Iterator[Record]:
        last = 0
        while True:
            with database.read() as records:
                page = staging.lacking(records, model.bundle.id, last, BATCH_SIZE)
            if not page:
                return
            yield from page
            last = page[-1].number

    with database.read() as records:
        if _keeps_records(database, records, model):
            return
        count = staging.count(records, model.bundle.id)
    analyser = Analyser(model, database, process)
    for batch in analyser.one_by_one(partial(_analyse_again, database, analyser), unseen()):
        with database.write() as records:
            for record, result in batch:
                if isinstance(result, InvalidInput):
                    raise InvalidInput(f"{result} Delete the image {record.id} and run again.")
                if result:
                    staging.stage(records, model.bundle.id, record.content.hash, *result)
        yield (count := count + len(batch))
    with database.read() as records:
        trashed = examples.hashes_in_trash(records)
    for hash in trashed:
        with database.read() as records:
            analysis = _analyse_trashed(records, analyser, model, hash)
        if analysis:
            with database.write() as records:
                staging.stage(records, model.bundle.id, hash, analysis, from_file=False)
        yield count


def change_over(database: Database, model: Model, process: Process) -> Reindexed:
    """Give every record its staged analysis, and the collection the model, in one transaction."""
    images = from_files = last = 0
    analyser, taxonomies = Analyser(model, database, process), TaxonomyCache(model.readout)
    with database.write(lambda records: taxonomies.current(records).effective_labels) as records:
        if _keeps_records(database, records, model):
            taught.touch(records, [x.name for x in taught.everything(records)])  # For their boxes.
            trash.change_bundle(records, records.fact("bundle") or "", model.bundle.id)
            staging.clear(records)
            bundles.adopt(database, records, model.bundle, keeps_records=True)
            return Reindexed(images=records.tally("image"))
        if old := bundles.own_bundle(database, records):
            stand_ins.replace_lost(records, Readout(old.manifest, old.arrays))
        for label in taught.everything(records):  # A probe means nothing to another model.
            taught.save(records, replace(label, probe=None, changes=label.changes + 1))
        taxonomy = taxonomies.current(records)
        while page := records.after(last, BATCH_SIZE):
            for record in page:
                found = staging.find(records, model.bundle.id, record.content.hash)
                # Another process may have stored it between the two steps.
                found = found or _analyse_again(database, analyser, record)
                assert found, "nothing is deleted while this writes"
                records.save(_with_analysis(record, found[0], taxonomy))
                from_files += found[1]
            images, last = images + len(page), page[-1].number
        _embed_retired_examples(records, analyser, model)
        box_embeddings.clear(records)
        staging.clear(records)
        bundles.adopt(database, records, model.bundle)
    return Reindexed(images=images, from_files=from_files, from_previews=images - from_files)


def _keeps_records(database: Database, records: Records, model: Model) -> bool:
    """Return whether the new model reads images just as the collection's does."""
    old = bundles.own_bundle(database, records)
    return old is not None and old.manifest.encoder_id == model.description.encoder_id


def _embed_retired_examples(records: Records, analyser: Analyser, model: Model) -> None:
    """Give each retired example the new model's embedding and labels of its picture."""
    for label in taught.everything(records):
        for row in examples.retired(records, label.name):
            if stored := records.by_hash(row.hash):
                analysis: Analysis | None = stored[0].content.analysis
            else:
                analysis = _analyse_trashed(records, analyser, model, row.hash)
            assert analysis, "the examples without a picture have been replaced"
            embedding, labels = analysis.embedding or b"", json.dumps(analysis.labels)
            examples.save_retired(records, [row._replace(embedding=embedding, labels=labels)])


def _analyse_trashed(
    records: Records, analyser: Analyser, model: Model, hash: str
) -> Analysis | None:
    """Return the new model's analysis of a picture in the trash, or None if it has been erased."""
    if staged := staging.find(records, model.bundle.id, hash):
        return staged[0]
    if preview := examples.preview_in_trash(records, hash):
        return analyser.analyse(analyser.load(preview))
    return None


def _analyse_again(
    database: Database, analyser: Analyser, record: Record
) -> tuple[Analysis, bool] | None:
    """Return the new analysis, and whether it was made from a file and not from the preview."""
    with database.read() as records:
        if not (images := records.by_hash(record.content.hash)):
            return None  # Deleted, or given another picture, meanwhile.
        preview = records.preview(images[0])
    files = tuple(file for image in images for file in image.sources)
    return analyser.analyse_again(replace(record, sources=files), preview)


def _with_analysis(record: Record, analysis: Analysis, taxonomy: Taxonomy) -> Record:
    """Return a record with the new model's analysis, and its marks in that model's spelling."""
    return replace(taxonomy.respelled(record), content=replace(record.content, analysis=analysis))
