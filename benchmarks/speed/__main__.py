"""codir and its peers in turn on the same cores, as ratios from one run.

    python -m benchmarks.speed PHOTOS [--model small] [--rounds 5] [--alone]

PHOTOS is a folder of small JPEG photos, 300 for each round. It needs the `benchmark` extra and an
idle machine. The rounds take turns, so that a drift in the machine's speed falls on all alike.
"""

import argparse
import shutil
import tempfile
import time
from collections import defaultdict
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.printing import show
from benchmarks.speed import peers
from benchmarks.speed.services import CLIENTS, classify_rate, litserve, resident_mb
from codir.cli.remote import reach
from codir.runtime import walk
from codir.runtime.model import squash
from codir.settings import Settings
from tests.serving import serving

SMALL, LARGE = 300, 40  # Photos indexed in a round.
CLASSIFY = f"codir /classify, {CLIENTS} clients"
FLAGS = {"avx2", "avx512f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8", "asimddp", "i8mm"}


def describe_cpu():
    facts = dict(x.split(":", 1) for x in Path("/proc/cpuinfo").read_text().splitlines() if x)
    facts = {name.strip(): value.strip() for name, value in facts.items()}
    flags = sorted(FLAGS & {*facts.get("flags", facts.get("Features", "")).split()})
    return f"{facts.get('model name', 'CPU')}, {peers.cpu_count()} cores: {', '.join(flags)}"


def enlarge(source, target):
    """12 megapixels, with the grain that makes a phone's file 3 MB."""
    grain = Image.fromarray(np.random.default_rng(0).integers(256, size=(750, 1000, 3), dtype="u1"))
    blended = Image.blend(Image.open(source).convert("RGB").resize(grain.size), grain, 0.1)
    blended.resize((4000, 3000), Image.Resampling.BILINEAR).save(target, quality=95)


def index_rate(service, files, count, copy, scratch):
    """Photos that the service has not seen, from a folder to the index."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for number, file in enumerate(islice(files, count)):
        copy(file, folder / f"{number}.jpg")
    with reach(Settings(data_dir=service.data_dir)) as gallery:
        began = time.perf_counter()
        added = gallery.index(folder, prune=False, progress=lambda _: None).added
    assert added == count, "there are too few distinct photos"
    return added / (time.perf_counter() - began)


def search_ms(service, **params):
    times = []
    for image in service.http.get("/images", params={"limit": 100}).json()["images"]:
        began = time.perf_counter()
        service.http.post("/search", params={"id": image["id"]} | params).raise_for_status()
        times.append(1000 * (time.perf_counter() - began))
    return round(median(times), 1)


def second_start(data_dir, model):
    began = time.perf_counter()
    with serving(data_dir, model):
        return time.perf_counter() - began


def behind_litserve(precision, bare, photos, seconds):
    began = time.perf_counter()
    with litserve(precision, bare.streams, min(bare.batch, max(1, CLIENTS // bare.streams))) as up:
        start, (url, pid) = time.perf_counter() - began, up
        classify_rate(url, photos, 1)
        return classify_rate(url, photos, seconds), round(start, 1), resident_mb(pid)


def bare_peers(files):
    pixels = peers.normalised([squash(Image.open(x).convert("RGB"), peers.SIZE) for x in files])
    found = {f"PyTorch {name}": peers.best_torch(name, pixels) for name in peers.DTYPES}
    return found | {"OpenVINO INT8": peers.best_openvino(pixels)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=5, help="of each turn")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    args = parser.parse_args()
    files = list(islice(walk.photos(args.photos), args.rounds * SMALL))
    photos = [file.read_bytes() for file in files[:SMALL]]
    bare = {} if args.alone else bare_peers(files[:16])

    rates, notes = defaultdict(list), []
    with tempfile.TemporaryDirectory() as scratch:
        starts = [second_start(Path(scratch, "data"), args.model) for _ in range(4)][1:]
        with serving(Path(scratch, "data")) as service:
            index = partial(index_rate, service, scratch=scratch)
            turns = {CLASSIFY: partial(classify_rate, service.url, photos, args.seconds)}
            turns |= {f"{k}, bare: {x}": partial(x.rate, args.seconds) for k, x in bare.items()}
            turns["codir, folder of small photos"] = partial(index, iter(files), SMALL, shutil.copy)
            turns["codir, folder of 12-megapixel photos"] = partial(
                index, iter(files), LARGE, enlarge
            )
            classify_rate(service.url, photos, 1)
            for _ in range(args.rounds):
                for name, turn in turns.items():
                    rates[name].append(turn())
            swap = search_ms(service, **{"replace": "person", "with": "dog"})
            notes.append(["codir", f"{median(starts):.1f}", resident_mb(service.process.pid), swap])
            if service.http.get("/model").json()["text"]:
                text = search_ms(service, text="in the snow at night")
                notes.append(["codir, with text", "", resident_mb(service.process.pid), text])
    for precision in peers.DTYPES if bare else ():
        name = f"PyTorch {precision}"
        rate, start, memory = behind_litserve(precision, bare[name], photos, 2 * args.seconds)
        rates[f"{name} behind LitServe"] = [rate]
        notes.append([f"{name} behind LitServe", f"{start:.1f}", memory, ""])

    rows = []
    for name, found in rates.items():
        ratios = np.divide(rates[CLASSIFY], found)
        spread = f"{ratios.min():.2f} to {ratios.max():.2f}"
        rows.append([name, f"{median(found):.1f}", f"{median(ratios):.2f}", spread])
    show(describe_cpu(), ["", "photos a second", "/classify over this", "over the rounds"], rows)
    header = ["", "second start, s", "resident MB", "search by id, ms"]
    show(f"With {args.rounds * (SMALL + LARGE):,} photos stored", header, notes)


if __name__ == "__main__":
    main()
