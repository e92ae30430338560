"""Rebuilding the index, or moving to another model, with the data folder to itself."""

from collections.abc import Callable
from contextlib import closing

from codir.gallery.collection import Collection
from codir.gallery.labels.learning import LEARN
from codir.gallery.moving.move import MOVE
from codir.gallery.moving.steps import Reindexed, change_over, stage
from codir.gallery.process import Process
from codir.runtime.bundle.files import Bundle
from codir.settings import Settings
from codir.store.collection_ref import DEFAULT, CollectionRef
from codir.store.databases.choice import require_collection
from codir.store.records import jobs
from codir.store.store import Store

Progress = Callable[[int, int], object]


def reindex(
    settings: Settings, progress: Progress | None = None, ref: CollectionRef = DEFAULT
) -> Reindexed:
    """Rebuild the index, after reading every image again if the settings name another model.

    The collection changes over in one step at the end, and an interrupted run resumes.
    """
    if ref.is_default:
        require_collection(settings)
    with closing(Store(settings, ref, alone=True)) as store, closing(Process(settings)) as process:
        with store.database.read() as records:
            own, done = records.fact("bundle"), Reindexed(images=records.tally("image"))
        if not settings.model or (bundle := Bundle.find(settings.model)).id == own:
            store.catch_up(rebuild=True)
            return done
        model = process.model(bundle)
        for count in stage(store.database, model, process):
            if progress:
                progress(count, done.images)
        with store.database.write() as records:
            jobs.cancel(records, MOVE.name)  # A service's unfinished move must not undo this one.
        done = change_over(store.database, model, process)
        store.database.drop_unused_bundles()
        store.catch_up(rebuild=True)
        collection = Collection(process, store, model)
        collection.runner.run(LEARN)
    return done
