"""Rebuilding the index, or moving to another model, with the data folder to itself."""

from collections.abc import Callable
from contextlib import closing

from codir.gallery.labels.learning import Learner
from codir.gallery.labels.taxonomy import TaxonomyCache
from codir.gallery.moving.mover import TARGET
from codir.gallery.moving.steps import Reindexed, change_over, stage
from codir.runtime.bundle.files import Bundle
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.collection import Collection
from codir.store.databases.choice import need_collection

Progress = Callable[[int, int], object]


def reindex(settings: Settings, progress: Progress | None = None) -> Reindexed:
    """Rebuild the index, after reading every image again if the settings name another model.

    The collection changes over in one step at the end, and an interrupted run resumes.
    """
    need_collection(settings)
    with closing(Collection(settings, alone=True)) as collection:
        with collection.database.read() as records:
            own, done = records.fact("bundle"), Reindexed(images=records.tally("image"))
        if settings.model and (bundle := Bundle.find(settings.model)).id != own:
            model = Model(bundle, settings)
            for count in stage(collection.database, model, settings):
                if progress:
                    progress(count, done.images)
            done = change_over(collection.database, model, settings)
            with collection.database.write() as records:
                records.set_fact(TARGET, "")  # A service's unfinished move must not undo this one.
            collection.catch_up(rebuild=True)
            _teach_again(collection, model)
        else:
            collection.catch_up(rebuild=True)
    return done


def _teach_again(collection: Collection, model: Model) -> None:
    taxonomies = TaxonomyCache(model.readout)
    collection.labeller = lambda records: taxonomies.current(records).shown
    for _ in Learner(collection, model).steps():
        pass
