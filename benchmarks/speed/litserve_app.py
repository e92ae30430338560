"""A plain backbone behind LitServe. The arguments: port, backbone, precision, workers, batch."""

import sys

import litserve
import torch
from joblib import cpu_count
from PIL import Image

from benchmarks.speed.peers import SIZE, Plain, normalised


class Backbone(litserve.LitAPI):
    def __init__(self, backbone, precision, workers, batch):
        super().__init__(api_path="/classify", max_batch_size=batch, batch_timeout=0.005)
        self.backbone, self.precision, self.threads = backbone, precision, cpu_count() // workers

    def setup(self, device):
        torch.set_num_threads(self.threads)
        self.model = Plain(self.backbone, self.precision)

    def decode_request(self, request):
        image = Image.open(request["file"].file).convert("RGB").resize((SIZE, SIZE))
        return normalised(self.backbone, [image])[0]

    def predict(self, pixels):
        with torch.inference_mode():
            return self.model(pixels.reshape(-1, 3, SIZE, SIZE))[:, 0]

    def encode_response(self, output):
        return {"first": output.item()}


if __name__ == "__main__":
    port, backbone, precision, workers, batch = *sys.argv[1:4], *map(int, sys.argv[4:])
    api = Backbone(backbone, precision, workers, batch)
    litserve.LitServer(api, accelerator="cpu", workers_per_device=workers).run(
        host="127.0.0.1", port=port, log_level="warning", generate_client_file=False
    )
