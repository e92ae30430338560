"""The parts of a gallery that depend on its model. A move exchanges them together."""

from codir.gallery.analysis import Analyser
from codir.gallery.background import BackgroundJob
from codir.gallery.duplicates.finding import CopyFinder
from codir.gallery.labels.learning import Learner
from codir.gallery.labels.suggestions import Suggester
from codir.gallery.labels.taxonomy import TaxonomyCache
from codir.gallery.search.searcher import Searcher
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.collection import Collection
from codir.store.records import taught


class Parts:
    def __init__(self, collection: Collection, settings: Settings, model: Model) -> None:
        self.collection, self._settings = collection, settings
        self._period: float | None = None
        self._serving = False
        collection.labeller = lambda records: self.taxonomies.current(records).shown
        self.use(model)

    def use(self, model: Model) -> None:
        """Make every part anew, and go on with the work that is owed."""
        collection, database = self.collection, self.collection.database
        self.model, self.taxonomies = model, TaxonomyCache(model.readout)
        self.analyser = Analyser(model, database, self._settings)
        self.searcher = Searcher(collection, model, self._settings)
        self.suggester = Suggester(database, model)
        self.learning = BackgroundJob("learning", Learner(collection, model).steps, database)
        finder = CopyFinder(collection, model.readout)
        self.comparing = BackgroundJob("comparing", finder.steps, database)
        self._take_up_work()

    def serve(self, period: float | None) -> None:
        """From now on get the text tower ahead, and look for others' work every `period`."""
        self._serving, self._period = True, period
        self._take_up_work()

    def close(self) -> None:
        """End the background work. `use` starts it again."""
        for part in self.learning, self.comparing, self.analyser:
            part.close()

    def _take_up_work(self) -> None:
        with self.collection.database.read() as records:
            if self._period:
                self.learning.repeat(self._period)
            elif taught.unready(records):
                self.learning.wake()
        if self._serving and self._settings.prefetch_text and self.model.text:
            self.model.text.prepare_soon()
