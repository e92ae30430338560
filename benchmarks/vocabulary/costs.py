"""`accurate`'s first start with empty caches, and its indexing beside a copy without words.

It downloads 1.5 GB, and reads peak memory from Linux's /proc.
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil

from benchmarks.printing import show
from codir import Gallery
from codir.runtime.bundle.files import MANIFEST, Bundle
from tests.serving import serving, until

ROUNDS, BATCH = 12, 16


def peak_megabytes(pid: int) -> int:
    """Summed over the service and its index, mapped files included."""
    pids = [pid, *(x.pid for x in psutil.Process(pid).children(recursive=True))]
    statuses = (Path(f"/proc/{x}/status").read_text() for x in pids)
    return round(sum(int(re.findall(r"VmHWM:\s*(\d+)", x)[0]) for x in statuses) * 1024 / 1e6)


def first_start(photo: Path, scratch: Path) -> Iterator[list[object]]:
    os.environ["HF_HUB_CACHE"], cache = str(scratch / "hub"), scratch / "cache"

    def megabytes(folder: Path) -> int:
        return round(sum(x.stat().st_size for x in folder.rglob("*") if x.is_file()) / 1e6)

    with serving(scratch / "first", "accurate", cache_dir=cache, device="cpu") as service:

        def row(name: str) -> list[object]:
            sizes = megabytes(cache / "downloads"), megabytes(cache)
            return [name, *sizes, peak_megabytes(service.process.pid)]

        service.http.post("/classify", content=photo.read_bytes()).raise_for_status()
        yield row("the first tag")
        until(lambda: "The text tower is ready" in service.log(), 3600)
        service.http.post("/search", params={"text": "a red boat"}).raise_for_status()
        yield row("the first free text")


def indexing(photos: list[Path], scratch: Path) -> list[object]:
    """In processor time, in turns, so that other work on the machine counts little."""
    bundle, bare = Bundle.find("accurate"), scratch / "bare"
    bundle.copy_to(bare)
    (bare / MANIFEST).write_text(
        bundle.manifest.model_copy(update={"vocabulary": {}}).model_dump_json()
    )

    def seconds(gallery: Gallery, batch: list[Path]) -> float:
        start = time.process_time()
        gallery.add(batch)
        return time.process_time() - start

    ratios = []
    with (
        Gallery.open(scratch / "with", "accurate", cache_dir=scratch / "cache") as words,
        Gallery.open(scratch / "without", bare, cache_dir=scratch / "cache") as plain,
    ):
        for turn in range(ROUNDS):
            batch = photos[turn * BATCH :][:BATCH]
            spent = {x: seconds(x, batch) for x in (words, plain)[:: (-1) ** turn]}
            ratios.append(spent[words] / spent[plain])
    return [median(ratios), min(ratios), max(ratios)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help=f"A folder of {ROUNDS * BATCH} JPEGs or more.")
    photos = sorted(parser.parse_args().photos.glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        header = ["up to", "MB downloaded", "MB in the cache", "peak MB of memory"]
        show("The first start", header, first_start(photos[0], Path(scratch)))
        title = "Time to index, with the vocabulary over without"
        show(title, ["median", "least", "most"], [indexing(photos, Path(scratch))])


if __name__ == "__main__":
    main()
