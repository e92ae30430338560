"""Many clients at once against a real `codir serve`: no 5xx, a quick /health, and flat memory.

    python -m benchmarks.load PHOTOS [--model small] [--clients 64] [--requests 10000]

Uploads go round a fixed set of ids, so that a growing collection is not taken for a leak.
Prints one JSON object, and exits with 1 if a promise is broken.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import httpx
import numpy as np
import psutil

from codir.runtime.imaging import walk
from tests.serving import serving

IDS = 200
HEALTH_SECONDS = 1.0
FLAT = 1.05


def resident_mb(pid: int) -> tuple[float, float]:
    """Of the service's own process, and of those it started, such as the embedded index."""
    service = psutil.Process(pid)
    children = sum(child.memory_info().rss for child in service.children(recursive=True))
    return service.memory_info().rss / 2**20, children / 2**20


def ask(http: httpx.Client, number: int, photos: list[bytes], labels: list[str]) -> int:
    rng = random.Random(number)
    file, image_id = {"file": ("photo", rng.choice(photos))}, f"photo-{rng.randrange(IDS)}"
    swap = dict(zip(("replace", "with"), rng.sample(labels, 2), strict=True))
    match number % 6:
        case 0 | 1:
            answer = http.post("/classify", files=file)
        case 2:
            answer = http.put(f"/images/{image_id}", files=file)
        case 3:
            answer = http.post("/images", files={"files": file["file"]})
        case 4:
            answer = http.post("/search", params=swap, files=file)
        case _:
            answer = http.post("/search", params=swap | {"id": image_id})
    return answer.status_code


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("photos", type=Path, help="a folder; its first 200 photos are sent")
    parser.add_argument("--model", default="small")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--requests", type=int, default=10_000)
    args = parser.parse_args()
    photos = [path.read_bytes() for path in islice(walk.photos(args.photos), IDS)]
    if not photos:
        parser.error(f"there are no photos in {args.photos}")

    statuses: list[int] = []
    health: list[float] = []
    memory: list[tuple[int, tuple[float, float]]] = []
    over = threading.Event()
    with tempfile.TemporaryDirectory() as data, serving(data, args.model) as service:
        known = service.http.get("/labels").json()["labels"]
        groups = {label["parent"] for label in known}
        labels = [label["label"] for label in known if label["label"] not in groups]
        for number in range(IDS):
            photo = photos[number % len(photos)]
            service.http.put(f"/images/photo-{number}", content=photo).raise_for_status()

        def client(first: int) -> None:
            with httpx.Client(base_url=service.url, timeout=300, trust_env=False) as http:
                for number in range(first, args.requests, args.clients):
                    statuses.append(ask(http, number + number // args.clients, photos, labels))

        def watch() -> None:
            while not over.wait(0.1):
                asked = time.perf_counter()
                service.http.get("/health").raise_for_status()
                health.append(time.perf_counter() - asked)
                memory.append((len(statuses), resident_mb(service.process.pid)))

        started = time.perf_counter()
        with ThreadPoolExecutor(args.clients + 1) as pool:
            watcher = pool.submit(watch)
            try:
                list(pool.map(client, range(args.clients)))
            finally:
                over.set()
            watcher.result()
        seconds = time.perf_counter() - started

    fifths = [
        np.median([mb for done, mb in memory if min(5 * done // args.requests, 4) == fifth], axis=0)
        for fifth in range(5)
    ]
    # The first fifth is left out: threads, caches and allocators are still filling.
    growth = float(fifths[-1].sum() / fifths[1].sum())
    figures = {
        "statuses": Counter(statuses),
        "requests_per_second": round(args.requests / seconds, 1),
        "health_median_ms": round(1000 * statistics.median(health)),
        "health_slowest_ms": round(1000 * max(health)),
        "service_mb_by_fifth": [round(own) for own, _ in fifths],
        "index_mb_by_fifth": [round(index) for _, index in fifths],
        "growth_after_second_fifth": round(growth, 3),
    }
    print(json.dumps(figures))
    sys.exit(not (set(statuses) <= {200, 429} and max(health) < HEALTH_SECONDS and growth < FLAT))


if __name__ == "__main__":
    main()
