"""The plain backbone behind LitServe: `python -m benchmarks.speed.litserve_app PORT bf16 2 1`."""

import sys

import litserve
import torch
from joblib import cpu_count
from PIL import Image

from benchmarks.speed.peers import SIZE, Plain, normalised


class Backbone(litserve.LitAPI):
    def __init__(self, precision, workers, batch):
        super().__init__(api_path="/classify", max_batch_size=batch, batch_timeout=0.005)
        self.precision, self.threads = precision, cpu_count() // workers

    def setup(self, device):
        torch.set_num_threads(self.threads)
        self.model = Plain(self.precision)

    def decode_request(self, request):
        return normalised([Image.open(request["file"].file).convert("RGB").resize((SIZE, SIZE))])[0]

    def predict(self, pixels):
        with torch.inference_mode():
            return self.model(pixels.reshape(-1, 3, SIZE, SIZE))[:, 0, 0]

    def encode_response(self, output):
        return {"first": output.item()}


if __name__ == "__main__":
    port, precision, workers, batch = sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])
    api = Backbone(precision, workers, batch)
    litserve.LitServer(api, accelerator="cpu", workers_per_device=workers).run(
        host="127.0.0.1", port=port, log_level="warning", generate_client_file=False
    )
