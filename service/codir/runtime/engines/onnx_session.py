"""ONNX Runtime's sessions, as both of its engines and the text tower use them."""

from pathlib import Path

import numpy as np
import onnxruntime as ort

from codir.runtime.bundle.manifest import Precision
from codir.runtime.engines.interface import Outputs

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def load(path: Path, provider: str) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return ort.InferenceSession(path, options, providers=[provider], enable_fallback=False)


def precision_of(session: ort.InferenceSession) -> Precision:
    return session.get_modelmeta().custom_metadata_map.get("precision", "fp32")


def run_batch(session: ort.InferenceSession, batch: np.ndarray) -> list[Outputs]:
    names = [output.name for output in session.get_outputs()]
    values = session.run(names, {"pixels": batch})
    return [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]
