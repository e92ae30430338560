"""What a process has once, however many collections it opens."""

import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from weakref import WeakKeyDictionary, WeakValueDictionary

from joblib import cpu_count

from codir.runtime.bundle.files import Bundle
from codir.runtime.imaging.decoder_processes import DecoderProcesses
from codir.runtime.model import Model
from codir.settings import Settings
from codir.store.index.edge_process import EdgeProcess


class Process:
    """The loaded models, the threads that run each of them, and the embedded indexes' process."""

    def __init__(self, settings: Settings) -> None:
        self.decoders = DecoderProcesses(cpu_count())
        self.settings, self.edge = settings, EdgeProcess()
        self._loading = threading.Lock()
        # A model, and then its pool, goes when no collection uses it any more.
        self._models: WeakValueDictionary[str, Model] = WeakValueDictionary()
        self._pools: WeakKeyDictionary[Model, ThreadPoolExecutor] = WeakKeyDictionary()

    def model(self, bundle: Bundle) -> Model:
        """Return a bundle's model, which is loaded unless it is already."""
        if model := self.loaded(bundle.id):  # Without waiting for another model's download.
            return model
        with self._loading:
            if (model := self.loaded(bundle.id)) is None:
                model = Model(bundle, self.settings)
                threads = max(model.workers, model.batch_threads)
                self._pools[model] = ThreadPoolExecutor(threads, "codir-analyser")
                self._models[bundle.id] = model
            return model

    def loaded(self, id: str) -> Model | None:
        """Return the loaded model with this id, unless its files have gone with its last user."""
        model = self._models.get(id)
        return model if model and model.bundle.folder.exists() else None

    def pool(self, model: Model) -> ThreadPoolExecutor:
        """Return the threads that read images for a model."""
        return self._pools[model]

    def close(self) -> None:
        """Stop the pools."""
        for pool in [*self._pools.values()]:
            pool.shutdown(cancel_futures=True)
        self.decoders.end_idle()


_sharing = threading.Lock()
_shared: dict[Settings, Process] = {}
_users = Counter[Settings]()


@contextmanager
def shared_process(settings: Settings) -> Iterator[Process]:
    """Yield the one `Process` of all who have these settings. The last of them closes it."""
    with _sharing:
        process = _shared[settings] = _shared.get(settings) or Process(settings)
        _users[settings] += 1
    try:
        yield process
    finally:
        with _sharing:
            _users[settings] -= 1
            if is_last := not _users[settings]:
                del _shared[settings], _users[settings]
        if is_last:
            process.close()
