"""The two steps of a move: read every image with the new model, then change over at once."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from codir.errors import InvalidInput
from codir.gallery import bundles
from codir.gallery.analysis import BATCH_SIZE, Analyser
from codir.gallery.inputs import Loaded
from codir.gallery.labels.taxonomy import Taxonomy, TaxonomyCache
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.records import staging, taught
from codir.store.records.database import Database
from codir.store.records.queries import Records
from codir.store.records.record import Analysis, Record


class Reindexed(BaseModel):
    """Without a change of model, no image is read again."""

    images: int
    from_files: int = 0
    from_previews: int = 0  # Uploaded, or their files are gone.


def stage(database: Database, model: Model, settings: Settings) -> Generator[int, None, None]:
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

    def analyse(record: Record) -> tuple[Analysis, bool] | None:
        with database.read() as records:
            if not (twins := records.by_hash(record.content.hash)):
                return None  # Deleted, or given another picture, meanwhile.
            preview = records.preview(twins[0])
        for source in (source for twin in twins for source in twin.sources):
            with suppress(InvalidInput):
                file = Loaded.of(source.path, settings)
                if file.hash() == record.content.hash:
                    return analyser.analyse(file.picture(), record.name), True
        return analyser.analyse(Loaded.of(preview, settings).picture(), record.name), False

    with database.read() as records:
        count = staging.count(records, model.bundle.id)
    with closing(Analyser(model, database, settings)) as analyser:
        for batch in analyser.batches(analyse, unseen()):
            with database.write() as records:
                for record, result in batch:
                    if isinstance(result, InvalidInput):
                        raise InvalidInput(f"{result} Delete the image {record.id} and run again.")
                    if result:
                        staging.stage(records, model.bundle.id, record.content.hash, *result)
            count += len(batch)
            yield count


def change_over(database: Database, model: Model, data_dir: Path) -> Reindexed:
    images = from_files = last = 0
    with database.write() as records:
        for label in taught.everything(records):  # A lesson means nothing to another model.
            taught.save(records, replace(label, lesson=None, changes=label.changes + 1))
        taxonomy = TaxonomyCache(model.readout).current(records)
        records.labeller = taxonomy.shown
        while page := records.after(last, BATCH_SIZE):
            from_files += sum(_take_staged(records, record, taxonomy) for record in page)
            images, last = images + len(page), page[-1].number
        staging.clear(records)
        bundles.adopt(records, model.bundle, data_dir)
    bundles.drop_all_but(model.bundle, data_dir)
    return Reindexed(images=images, from_files=from_files, from_previews=images - from_files)


def _take_staged(records: Records, record: Record, taxonomy: Taxonomy) -> bool:
    staged = staging.find(records, taxonomy.readout.description.id, record.content.hash)
    assert staged, "no image can arrive between the two steps"
    analysis, from_file = staged
    marks = {taxonomy.spelled(x) if x in taxonomy.labels else x: y for x, y in record.marks.items()}
    records.save(replace(record, content=replace(record.content, analysis=analysis), marks=marks))
    return from_file
