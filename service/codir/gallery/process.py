"""What a process has once, however many collections it opens."""

import threading
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary, WeakValueDictionary

from joblib import cpu_count

from codir.gallery.jobs import JobRunner
from codir.runtime.bundle.files import Bundle
from codir.runtime.imaging.decoder_processes import DecoderProcesses
from codir.runtime.model import Model
from codir.settings import Settings


class Process:
    """The loaded models, the threads that run each of them, and the job runner."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.runner = settings, JobRunner()
        self.decoders = DecoderProcesses(cpu_count())
        self._loading = threading.Lock()
        # A model, and then its pool, goes when no collection uses it any more.
        self._models: WeakValueDictionary[str, Model] = WeakValueDictionary()
        self._pools: WeakKeyDictionary[Model, ThreadPoolExecutor] = WeakKeyDictionary()

    def model(self, bundle: Bundle) -> Model:
        """Return a bundle's model, which is loaded unless it is already."""
        with self._loading:
            if (model := self._models.get(bundle.id)) is None:
                model = self._models[bundle.id] = Model(bundle, self.settings)
                self._pools[model] = ThreadPoolExecutor(model.batch_threads, "codir-analyser")
            return model

    def pool(self, model: Model) -> ThreadPoolExecutor:
        """Return the threads that read images for a model."""
        return self._pools[model]

    def close(self) -> None:
        """Stop the jobs after their current steps, and then the pools."""
        self.runner.close()
        for pool in [*self._pools.values()]:
            pool.shutdown(cancel_futures=True)
        self.decoders.end_idle()
