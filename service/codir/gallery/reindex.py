"""Rebuilding the index, and moving a collection to another model."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from codir.errors import InvalidInput
from codir.gallery import bundles
from codir.gallery.analysis import BATCH_SIZE, Analyser
from codir.gallery.inputs import Loaded
from codir.gallery.labels.learning import Learner
from codir.gallery.labels.taxonomy import Taxonomy, TaxonomyCache
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.collection import Collection
from codir.store.records import staging, taught
from codir.store.records.data_folder import FILE_NAME
from codir.store.records.database import Database
from codir.store.records.queries import Records
from codir.store.records.record import Analysis, Record

Progress = Callable[[int, int], object]


class Reindexed(BaseModel):
    """Without a change of model, no image is read again."""

    images: int
    from_files: int = 0
    from_previews: int = 0  # Uploaded, or their files are gone.


def reindex(settings: Settings, progress: Progress | None = None) -> Reindexed:
    """Rebuild the index, after reading every image again if the settings name another model.

    The collection changes over in one step at the end, and an interrupted run resumes.
    """
    nothing = InvalidInput(f"There is no collection in {settings.data_dir}. Check --data-dir.")
    if not (settings.data_dir / FILE_NAME).is_file():
        raise nothing
    with closing(Collection(settings, alone=True)) as collection:
        with collection.database.read() as records:
            own, done = records.fact("bundle"), Reindexed(images=records.tally("image"))
        if own is None:
            raise nothing
        if settings.model and (bundle := Bundle.find(settings.model)).id != own:
            model = Model(bundle, settings)
            for count in _stage(collection.database, model, settings):
                if progress:
                    progress(count, done.images)
            done = _change_over(collection.database, model, settings.data_dir)
            collection.catch_up(rebuild=True)
            _teach_again(collection, model)
        else:
            collection.catch_up(rebuild=True)
    return done


def _stage(database: Database, model: Model, settings: Settings) -> Iterator[int]:
    """Analyse every image with the new model, yielding how many are done."""

    def everything() -> Iterator[Record]:
        last = 0
        while True:
            with database.read() as records:
                page = records.after(last, BATCH_SIZE)
            if not page:
                return
            yield from page
            last = page[-1].number

    def analyse(record: Record) -> tuple[Analysis, bool]:
        with database.read() as records:
            if staged := staging.find(records, model.bundle.id, record.content.hash):
                return staged
            preview = records.preview(record)
            twins = records.by_hash(record.content.hash)
        for source in (source for twin in twins for source in twin.sources):
            with suppress(InvalidInput):
                file = Loaded.of(source.path, settings)
                if file.hash() == record.content.hash:
                    return analyser.analyse(file.picture(), record.name), True
        return analyser.analyse(Loaded.of(preview, settings).picture(), record.name), False

    count = 0
    with closing(Analyser(model, database, settings)) as analyser:
        for batch in analyser.batches(analyse, everything()):
            with database.write() as records:
                for record, result in batch:
                    if isinstance(result, InvalidInput):
                        raise InvalidInput(f"{result} Delete the image {record.id} and run again.")
                    staging.stage(records, model.bundle.id, record.content.hash, *result)
            count += len(batch)
            yield count


def _change_over(database: Database, model: Model, data_dir: Path) -> Reindexed:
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
    assert staged, "nobody else can write while the folder is held alone"
    analysis, from_file = staged
    marks = {taxonomy.spelled(x) if x in taxonomy.labels else x: y for x, y in record.marks.items()}
    records.save(replace(record, content=replace(record.content, analysis=analysis), marks=marks))
    return from_file


def _teach_again(collection: Collection, model: Model) -> None:
    taxonomies = TaxonomyCache(model.readout)
    collection.labeller = lambda records: taxonomies.current(records).shown
    for _ in Learner(collection, model).steps():
        pass
