"""codir and its peers in turn on the same cores, as ratios from one run.

    python -m benchmarks.speed PHOTOS [--beside accurate ...] [--rounds 5]

PHOTOS is a folder of small JPEG photos, 300 for each round. It needs the `benchmark` extra and an
idle machine. The rounds take turns, so that a drift in the machine's speed falls on all alike.
"""

import argparse
import shutil
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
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
from codir.runtime.imaging import walk
from codir.runtime.model import squash
from codir.settings import Settings
from tests.serving import serving

SMALL, LARGE = 300, 40  # Photos indexed in a round.
CLASSIFY = "codir small, /classify"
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
    return f"{median(times):.0f}"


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
    parser.add_argument("--beside", nargs="*", default=["accurate"], help="models beside small")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=5, help="of each turn")
    args = parser.parse_args()
    files = list(islice(walk.photos(args.photos), args.rounds * SMALL))
    photos = [file.read_bytes() for file in files[:SMALL]]
    bare = bare_peers(files[:16])

    rates, notes = defaultdict(list), []
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        services, starts = {}, {}
        for number, model in enumerate(["small", *args.beside]):
            name, data_dir = Path(model).name, Path(scratch, str(number))
            starts[name] = median([second_start(data_dir, model) for _ in range(4)][1:])
            services[name] = running.enter_context(serving(data_dir))
            classify_rate(services[name].url, photos, 1)
        turns = {
            f"codir {name}, /classify": partial(classify_rate, x.url, photos, args.seconds)
            for name, x in services.items()
        }
        turns |= {f"{k}, bare: {x}": partial(x.rate, args.seconds) for k, x in bare.items()}
        index = partial(index_rate, services["small"], scratch=scratch)
        turns["codir small, folder of small photos"] = partial(
            index, iter(files), SMALL, shutil.copy
        )
        turns["codir small, folder of 12-megapixel photos"] = partial(
            index, iter(files), LARGE, enlarge
        )
        for _ in range(args.rounds):
            for name, turn in turns.items():
                rates[name].append(turn())
        for name, service in services.items():
            if name != "small":
                index_rate(service, files, 100, shutil.copy, scratch)
            swap = search_ms(service, **{"replace": "person", "with": "dog"})
            notes.append([name, f"{starts[name]:.1f}", resident_mb(service.process.pid), swap])
            if service.http.get("/model").json()["text"]:
                text = search_ms(service, text="in the snow at night")
                notes.append([f"{name}, with text", "", resident_mb(service.process.pid), text])
    for precision in peers.DTYPES:
        name = f"PyTorch {precision}"
        rate, start, memory = behind_litserve(precision, bare[name], photos, 2 * args.seconds)
        rates[f"{name} behind LitServe"] = [rate]
        notes.append([f"{name} behind LitServe", f"{start:.1f}", memory, ""])

    rows = []
    for name, found in rates.items():
        ratios = np.divide(rates[CLASSIFY], found)
        spread = f"{ratios.min():.2f} to {ratios.max():.2f}"
        rows.append([name, f"{median(found):.1f}", f"{median(ratios):.2f}", spread])
    show(
        describe_cpu(),
        ["", "photos a second", "small's /classify over this", "over the rounds"],
        rows,
    )
    header = ["", "second start, s", "resident MB", "search by id, ms"]
    show(
        f"With {args.rounds * (SMALL + LARGE):,} photos in small, and 100 in the others",
        header,
        notes,
    )


if __name__ == "__main__":
    main()
