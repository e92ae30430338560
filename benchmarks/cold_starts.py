"""Start `codir index` on real photos again and again, and see that every run finishes.

    python -m benchmarks.cold_starts PHOTOS [--starts 100] [--openvino]

Each run is a new process with a new data folder. The last one is then served, and asked for a swap.
--openvino runs that engine even on a CPU where codir would not choose it.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from codir.runtime.imaging import walk
from tests.serving import CODIR, environment, serving

PHOTOS = 8
IN_OPENVINO = (
    "import codir.cli, codir.runtime.engines.openvino as engine;"
    "engine.suits_this_cpu = lambda: True; codir.cli.main()"
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--starts", type=int, default=100)
    parser.add_argument("--openvino", action="store_true")
    options = parser.parse_args()
    command = [sys.executable, "-c", IN_OPENVINO] if options.openvino else CODIR
    with tempfile.TemporaryDirectory() as scratch:
        photos, data, seconds = Path(scratch, "photos"), Path(scratch, "data"), []
        photos.mkdir()
        for photo in islice(walk.photos(options.photos), PHOTOS):
            shutil.copy(photo, photos)
        for _ in range(options.starts):
            shutil.rmtree(data, ignore_errors=True)
            began, env = time.perf_counter(), environment(data_dir=data, model="small")
            index = [*command, "index", photos]
            subprocess.run(index, env=env, check=True, capture_output=True, timeout=180)
            seconds.append(time.perf_counter() - began)
        with serving(data, command=command) as service:
            provider = service.http.get("/model").json()["provider"]
            hits = swap(service.http)
    print(
        f"{len(seconds)} starts in {provider} finished, the slowest in {max(seconds):.0f} s. "
        f"A swap then had {hits} hits."
    )


def swap(http):
    """From a label of one photo to one that only another shows."""
    images = http.get("/images").json()["images"]
    shown = {x["id"]: {label["label"] for label in x["labels"]} for x in images}
    id, old, new = next(
        (id, min(own - other), min(other - own))
        for id, own in shown.items()
        for other in shown.values()
        if own - other and other - own
    )
    hits = http.post("/search", params={"id": id, "replace": old, "with": new}).json()["hits"]
    assert hits and all(new in shown[hit["id"]] for hit in hits)
    return len(hits)


if __name__ == "__main__":
    main()
