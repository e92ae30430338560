"""200 collections of 100 photos, beside one of 20,000, and beside one of 100 that is the only one.

    python -m benchmarks.collections.scale PHOTOS WORK [--model accurate]

The records are made up from the first 100 of PHOTOS, as in `benchmarks.scale`. WORK is a folder for
the three data folders, which a second run uses again. Each is measured through `codir serve`.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil

from benchmarks.printing import show
from benchmarks.scale.made_up import Maker
from benchmarks.speed.services import describe_cpu, resident_mb
from codir import Gallery
from codir.gallery.process import shared_process
from codir.settings import Settings
from tests.serving import CODIR, Service, environment, serving, until

COLLECTIONS, EACH = 200, 100
NAMES = [f"customer-{n}" for n in range(COLLECTIONS)]
# The indexing is cut short, and would say so.
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LAYOUTS = {
    "many": dict.fromkeys(NAMES, EACH),
    "large": {NAMES[0]: COLLECTIONS * EACH},
    "only": {NAMES[0]: EACH},
}


def fill(work: Path, photos: list[Path], model: str) -> None:
    """Make the three data folders, unless they are there."""
    if (work / "filled").exists():
        return
    with Gallery.open(work / "source", model) as source:
        source.add(photos[:EACH])
        with source.core.database.read() as records:
            maker = Maker(records.after(0, EACH), source.core.model.readout)
    made = [maker.record(number) for number in range(COLLECTIONS * EACH)]
    for layout, sizes in LAYOUTS.items():
        settings = Settings(data_dir=work / layout, model=model)
        with shared_process(settings), closing(Gallery(settings)):
            for place, (name, size) in enumerate(sizes.items()):
                with Gallery.by_name(settings, name) as gallery, gallery.core.write() as records:
                    for number, record in enumerate(made[place * size : (place + 1) * size]):
                        records.save(replace(record, id=str(number)), b"")
    (work / "filled").touch()


def search_ms(service: Service, name: str) -> float:
    began = time.perf_counter()
    url = f"/collections/{name}/search?id={random.randrange(EACH)}"
    assert len(service.http.post(url).json()["hits"]) == 20
    return 1000 * (time.perf_counter() - began)


def start_seconds(data_dir: Path) -> float:
    began = time.perf_counter()
    with serving(data_dir, prefetch_text=False):
        return time.perf_counter() - began


def while_another_indexes(service: Service, photos: list[Path]) -> tuple[float, float]:
    """Return the longest upload and search in one collection, in ms, during another's indexing."""
    with tempfile.TemporaryDirectory() as folder:
        for photo in photos[EACH : EACH + 400]:
            shutil.copy(photo, folder)
        command = [*CODIR, "index", folder, "--collection", "indexed"]
        env = environment(data_dir=service.data_dir)
        with subprocess.Popen(command, env=env, **QUIET) as indexing:
            progress = "/collections/indexed/indexing"
            until(lambda: service.http.get(progress).json().get("added"))
            uploads, searches = [], []
            for photo in photos[-10:]:
                began, url = time.perf_counter(), f"/collections/{NAMES[0]}/images/new"
                service.http.put(url, content=photo.read_bytes()).raise_for_status()
                uploads.append(1000 * (time.perf_counter() - began))
                searches.append(search_ms(service, NAMES[0]))
            assert indexing.poll() is None, "the indexing was over too soon"
            service.http.delete("/collections/indexed?confirm=indexed").raise_for_status()
    service.http.delete(f"{url}?permanent=true").raise_for_status()
    return max(uploads), max(searches)


def measure(work: Path, photos: list[Path]) -> Iterator[tuple[str, str, str]]:
    """Yield each measure, for the 200 collections and for what they are compared with."""
    starts = [[start_seconds(work / x) for x in ("many", "large")] for _ in range(3)]
    yield "start, against 20,000 in one", *(f"{median(x):.2f} s" for x in zip(*starts, strict=True))
    with (
        serving(work / "many", prefetch_text=False) as many,
        serving(work / "large", prefetch_text=False) as large,
        serving(work / "only", prefetch_text=False) as only,
    ):
        firsts, peaks = [], [0, 0]
        for name in 2 * NAMES:  # By its second turn, each has been closed again.
            firsts.append(search_ms(many, name))
            search_ms(large, NAMES[0])
            sizes = (resident_mb(x.process.pid) for x in (many, large))
            peaks = [*map(max, peaks, sizes)]
        yield "peak memory, against the same", *(f"{peak:,} MB" for peak in peaks)
        children = (psutil.Process(x.process.pid).children(True) for x in (many, large))
        yield "processes, against the same", *(str(1 + len(x)) for x in children)
        times = [[search_ms(x, NAMES[0]) for x in (many, only)] for _ in range(300)]
        medians = (f"{median(x):.1f} ms" for x in zip(*times, strict=True))
        yield "a search, against the only collection", *medians
        yield (
            "the first after idling: median, longest",
            f"{median(firsts):.0f}, {max(firsts):.0f} ms",
            "",
        )
        longest = while_another_indexes(many, photos)
        yield (
            "longest upload, search while another indexes",
            "{:.0f}, {:.0f} ms".format(*longest),
            "",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", default="accurate")
    parser.add_argument("--fill-only", action="store_true")
    options = parser.parse_args()
    photos = sorted(options.photos.glob("*.jpg"))
    fill(options.work, photos, options.model)
    if not options.fill_only:
        show(describe_cpu(), ["", "200 collections", "one"], measure(options.work, photos))


if __name__ == "__main__":
    main()
