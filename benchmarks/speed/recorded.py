"""The `codir` command with no network: `python -m benchmarks.speed.recorded OUTPUTS.npz serve`."""

import os
import sys

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does, before NumPy loads.

import numpy as np

from codir import cli
from codir.runtime import model
from codir.runtime.engines.onnx_cuda import BATCH_SIZE


class Recorded:
    """An engine that takes a GPU's batches, and answers at once with the outputs of some photo."""

    provider, precision = "recorded outputs", "fp32"
    batch_size, workers = BATCH_SIZE, 2 * BATCH_SIZE

    def __init__(self, path):
        self._outputs = dict(np.load(path))
        self.output_names = [*self._outputs]

    def run_batch(self, photos, names):
        return [self.run(pixels, names) for pixels in photos]

    def run(self, pixels, names=None):
        number = int(pixels[0, :16].sum()) % len(self._outputs["critics"])
        # Copies, as a device's answers are.
        return {name: self._outputs[name][number].copy() for name in names or self.output_names}


if __name__ == "__main__":
    engine = Recorded(sys.argv.pop(1))
    model.open_engine = lambda *_: engine
    cli.main()
