"""Running a bundle's network: a photo a core on the CPU, batches on a GPU."""

import logging
import shutil
import sys
import threading
from collections import deque
from concurrent.futures import Future
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import onnxruntime as ort
from joblib import cpu_count

from codir.errors import Unavailable
from codir.runtime import vino
from codir.runtime.bundle import Bundle
from codir.runtime.cache import network_file, static_file
from codir.runtime.manifest import Precision

log = logging.getLogger(__name__)

Outputs = dict[str, np.ndarray]

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
GPU_BATCH = 16


def load(path: Path, provider: str) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return ort.InferenceSession(path, options, providers=[provider], enable_fallback=False)


def _precision(session: ort.InferenceSession) -> Precision:
    return session.get_modelmeta().custom_metadata_map.get("precision", "fp32")


def _run(session: ort.InferenceSession, batch: np.ndarray) -> list[Outputs]:
    names = [output.name for output in session.get_outputs()]
    values = session.run(names, {"pixels": batch})
    return [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]


class PerCore:
    """Each photo runs alone on one core.

    That gives more photos a second than sharing cores, and dynamic quantisation would make a
    photo's result depend on the rest of its batch.
    """

    def __init__(self, session: ort.InferenceSession) -> None:
        self._session, self.provider, self.precision = session, CPU, _precision(session)
        self.workers: int = cpu_count()  # Unlike the standard library, it heeds container quotas.
        self._cores = threading.Semaphore(self.workers)

    def run(self, pixels: np.ndarray) -> Outputs:
        with self._cores:
            return _run(self._session, pixels[None])[0]


class Batched:
    """Photos that arrive while the device is busy go through it together. None waits for more."""

    def __init__(self, session: ort.InferenceSession, size: int = GPU_BATCH) -> None:
        self._session, self.precision = session, _precision(session)
        self.provider: str = session.get_providers()[0]
        self.workers = 2 * size  # One batch runs while the next is decoded.
        self._size = size
        self._waiting: deque[tuple[np.ndarray, Future[Outputs]]] = deque()
        self._device = threading.Lock()

    def run(self, pixels: np.ndarray) -> Outputs:
        result: Future[Outputs] = Future()
        self._waiting.append((pixels, result))
        with self._device:
            while not result.done():
                self._run_waiting()
        return result.result()

    def _run_waiting(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))]
        try:
            # A batch of one fixed size always gets the same kernels, and so the same rounding.
            batch = np.zeros((self._size, *taken[0][0].shape), np.uint8)
            batch[: len(taken)] = [pixels for pixels, _ in taken]
            for (_, result), outputs in zip(taken, _run(self._session, batch), strict=False):
                result.set_result(outputs)
        except Exception as error:
            for _, result in taken:
                result.set_exception(error)


def open_network(bundle: Bundle, device: str) -> PerCore | Batched | vino.Streams:
    """`auto` takes a GPU that works and otherwise the CPU; `cuda` never falls back."""
    if device == "cuda" or (device == "auto" and shutil.which("nvidia-smi")):
        try:
            return Batched(_load_on_gpu(bundle))
        except Unavailable as error:
            if device == "cuda":
                raise
            log.warning("Using the CPU. %s", error)
    if bundle.ranges() and vino.suits_this_cpu():
        return vino.Streams(static_file(bundle))
    return PerCore(load(network_file(bundle, "int8"), CPU))


def _load_on_gpu(bundle: Bundle) -> ort.InferenceSession:
    missing = Unavailable(
        "CUDA cannot be used here. It needs an NVIDIA driver and the `gpu` extra "
        '(pip install ".[gpu]"); or set CODIR_DEVICE=cpu.'
    )
    if CUDA not in ort.get_available_providers():
        raise missing
    with redirect_stdout(sys.stderr):  # It prints what it cannot find.
        ort.preload_dlls()
    path, size = network_file(bundle, "fp16"), bundle.manifest.image_size
    try:
        session = load(path, CUDA)
        # Without its libraries, ONNX Runtime may hand back a CPU session and raise nothing...
        if on_gpu := session.get_providers()[0] == CUDA:
            # ...or fail only at the first run.
            _run(session, np.zeros((GPU_BATCH, size, size, 3), np.uint8))
    except Exception as error:  # Its errors share no narrower base.
        raise missing from error
    if not on_gpu:
        raise missing
    return session
