"""A bundle's pooling network: from some of a photo's patches to an embedding of what they show."""

import threading
from typing import Any

import numpy as np

from codir.method.embeddings import centred
from codir.runtime.bundle.cache import Cache
from codir.runtime.bundle.files import POOLING_NETWORK, Bundle
from codir.runtime.engines.onnx_session import CPU, load

REGION_CENTRE = "region_centre"  # The array of what all parts of photos share.


class Pooler:
    """Pools patches under masks. It loads at its first use, and runs on the CPU beside a GPU."""

    def __init__(self, bundle: Bundle, cache: Cache) -> None:
        # Assembled now, while the bundle's folder and the image tower's weights are at hand.
        self._file = cache.network(bundle, "fp32", POOLING_NETWORK)
        self._centre = bundle.arrays[REGION_CENTRE]
        self._loading = threading.Lock()
        self._session: Any = None

    def embed(self, tokens: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Return an embedding for each of the `masks`, (m, patches), of `tokens`, (patches, d).

        They are (m, d), at unit length, and compare with whole photos' centred embeddings.
        """
        inputs = {"tokens": tokens[None].astype(np.float32), "masks": masks[None]}
        with self._loading:
            if self._session is None:  # As in `Model`, one thread makes the first call.
                session = load(self._file, CPU)
                session.run(None, inputs)
                self._session = session
        return centred(self._session.run(None, inputs)[0][0], self._centre)
