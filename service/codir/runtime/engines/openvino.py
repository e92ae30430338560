"""OpenVINO, on the CPUs where it is faster than ONNX Runtime."""

import sys
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
from joblib import cpu_count

from codir.runtime.bundle.manifest import Precision
from codir.runtime.engines.interface import Outputs
from codir.runtime.engines.onnx_session import int8_overflows


def suits_this_cpu() -> bool:
    """Whether OpenVINO is installed, and faster here: that takes VNNI or AVX-512."""
    if not find_spec("openvino"):
        return False
    has_vnni = not int8_overflows()
    # OpenVINO names no instruction sets, but offers this convolution only with AVX-512.
    return has_vnni or "WINOGRAD" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class OpenVino:
    """An engine that runs each photo alone on one core, through a graph in static INT8."""

    provider = "OpenVINO CPU"
    precision: Precision = "int8"
    batch_size = 1

    def __init__(self, path: Path) -> None:
        self.workers: int = cpu_count()
        options = {
            "PERFORMANCE_HINT": "THROUGHPUT",
            "NUM_STREAMS": self.workers,
            "INFERENCE_NUM_THREADS": self.workers,
            "ENABLE_CPU_PINNING": False,  # Decoding, and other processes, share the cores.
            "CACHE_DIR": str(path.parent),  # Compiling takes three times as long as loading.
        }
        network = _core().compile_model(path, "CPU", options)
        self.output_names: list[str] = [output.any_name for output in network.outputs]
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(self.workers):
            self._idle.put(network.create_infer_request())

    def run_batch(self, photos: Sequence[np.ndarray], names: Sequence[str]) -> list[Outputs]:
        return [self.run(pixels, names) for pixels in photos]

    def run(self, pixels: np.ndarray, names: Sequence[str] | None = None) -> Outputs:
        request = self._idle.get()
        try:
            # A blocking call would run in this thread, which may share its stream with another.
            request.start_async(pixels[None])
            request.wait()
            wanted = names or self.output_names
            return {name: request.get_tensor(name).data[0].copy() for name in wanted}
        finally:
            self._idle.put(request)


@cache
def _core() -> Any:
    # Importing OpenVINO reports to its makers, unless this package seems to be missing.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()
