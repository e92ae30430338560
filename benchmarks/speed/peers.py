"""A model's backbone as others would run it: plain, at 224 px, on pixels that are ready."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from joblib import cpu_count
from transformers import Dinov2Model, SiglipVisionModel

from codir.runtime.bundle.cache import Cache
from codir.settings import Settings
from codir_training.networks.pixels import IMAGENET, Normalise
from codir_training.networks.pretrained import Pretrained

# Without this package, OpenVINO and NNCF use stubs that send nothing.
sys.modules["openvino_telemetry"] = None

SIZE = 224
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


class Plain(torch.nn.Module):
    """The backbone of `small` or of `accurate`, by the name that training knows it by."""

    def __init__(self, backbone, precision):
        super().__init__()
        folder = Pretrained.find(backbone).checkpoint().parent
        Pretrained.find(backbone).file("config.json")
        if backbone.startswith("siglip"):
            self.model = SiglipVisionModel.from_pretrained(folder)
        else:
            self.model = Dinov2Model.from_pretrained(folder)
            embeddings = self.model.embeddings
            # Resized once, as a careful user would, and not for every batch.
            places = embeddings.interpolate_pos_encoding(torch.empty(1, 257, 384), SIZE, SIZE)
            embeddings.position_embeddings = torch.nn.Parameter(places)
        self.model.to(DTYPES[precision])
        self.requires_grad_(False).eval()

    def forward(self, pixels):
        return self.model(pixels.to(self.model.dtype)).pooler_output


def normalised(backbone, pixels):
    scale = ((0.5,) * 3, (0.5,) * 3) if backbone.startswith("siglip") else IMAGENET
    return Normalise(*scale)(torch.tensor(np.array(pixels))).contiguous()


@dataclass
class Torch:
    model: Plain
    pixels: torch.Tensor
    batch: int
    streams: int  # Each has its share of the cores.

    def __str__(self):
        return f"batch {self.batch}, {self.streams} at a time"

    def rate(self, seconds):
        def stream(_):
            torch.set_num_threads(cpu_count() // self.streams)
            with torch.inference_mode():
                self.model(self.pixels[: self.batch])
                began, done = time.perf_counter(), 0
                while (spent := time.perf_counter() - began) < seconds:
                    done += len(self.model(self.pixels[: self.batch]))
            return done / spent

        with ThreadPoolExecutor(self.streams) as pool:
            return sum(pool.map(stream, range(self.streams)))


@dataclass
class OpenVino:
    compiled: object
    pixels: np.ndarray
    rest: str  # The precision of what is not INT8.
    streams: int

    def __str__(self):
        return f"the rest in {self.rest}, {self.streams} at a time"

    def rate(self, seconds):
        import openvino

        queue = openvino.AsyncInferQueue(self.compiled)
        self.compiled(self.pixels)
        began, done = time.perf_counter(), 0
        while time.perf_counter() - began < seconds:
            queue.start_async(self.pixels)
            done += 1
        queue.wait_all()
        return done / (time.perf_counter() - began)


def best_torch(backbone, precision, pixels):
    model, ways = Plain(backbone, precision), product((1, 4, 16), {1, cpu_count()})
    return _fastest(Torch(model, pixels, *way) for way in ways)


def quantised(backbone, pixels):
    """Return the file of the backbone in static INT8, by NNCF's preset for transformers."""

    def save(path):
        import nncf
        import openvino

        model = openvino.convert_model(torch.export.export(Plain(backbone, "fp32"), (pixels[:1],)))
        model.reshape([*pixels[:1].shape])  # A fixed shape runs faster.
        samples = nncf.Dataset([x.numpy() for x in pixels.split(1)])
        model = nncf.quantize(
            model, samples, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(pixels)
        )
        openvino.save_model(model, path, compress_to_fp16=False)

    return Cache(Settings.read().cache_dir).once(f"{backbone}-nncf", "network.xml", save)


def best_openvino(backbone, pixels):
    import openvino

    model = quantised(backbone, pixels)
    core = openvino.Core()
    has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")

    def compiled(rest, streams):
        options = {"INFERENCE_PRECISION_HINT": rest, "NUM_STREAMS": str(streams)}
        network = core.compile_model(model, "CPU", options | {"PERFORMANCE_HINT": "THROUGHPUT"})
        return OpenVino(network, pixels[:1].numpy(), rest, streams)

    ways = product(["f32", "bf16"] if has_bf16 else ["f32"], {1, cpu_count()})
    return _fastest(compiled(*way) for way in ways)


def _fastest(candidates):
    return max(candidates, key=lambda candidate: candidate.rate(1.5))
