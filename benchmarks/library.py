"""Time a rescan, an idle watcher, and pages by date.

    python -m benchmarks.library [--files 100000] [--collection DATA_DIR]

The library is made up: empty files, 100 to a folder and every tenth with a sidecar, each stored
with one drawn picture's analysis and a date, so no network runs. A rescan opens none of them.
The pages come from that library, or from DATA_DIR, such as the million of `benchmarks.scale`.
Prints JSON lines, and exits with 1 if a target is missed.
"""

import argparse
import json
import random
import statistics
import sys
import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from codir import Gallery
from codir.gallery.indexing.folder_diff import FolderDiff
from codir.gallery.indexing.watcher import rescan_pause
from codir.settings import Settings
from codir.store.records.record import Record
from codir.store.store import Store
from tests.pictures import encoded
from tests.serving import serving, until

BUNDLE = Path(__file__).parents[1] / "tests/samples/bundle"
TARGETS = {"rescan_s": 15, "idle_with_rescans_percent": 1, "newest_ms": 50, "middle_ms": 50}


def make_up(root, data_dir, count):
    for number in range(count):
        photo = root / f"{number // 5000}/{number // 100}/IMG_{number}.jpg"
        if number % 100 == 0:
            photo.parent.mkdir(parents=True)
        photo.touch()
        if number % 10 == 0:
            photo.with_suffix(".xmp").touch()
    with Gallery.open(data_dir, BUNDLE) as gallery:
        gallery.put("drawn", encoded("dog"))
    chance = random.Random(0)
    with closing(Store(Settings(data_dir=data_dir))) as collection:
        with collection.database.read() as records:
            content = records.by_id("drawn").content
        files = FolderDiff(collection.database, root).files()
        while batch := list(islice(files, 1000)):
            with collection.write() as records:
                for found in batch:
                    id = chance.randbytes(16).hex()
                    taken = datetime(2005, 1, 1) + timedelta(seconds=chance.randrange(630_000_000))
                    own = replace(content, hash=id * 2, exif={"taken_at": taken.isoformat()})
                    name = Path(found.source.path).name
                    records.save(Record(id, name, own, sources=(found.source,)), b"")


def rescan(root, data_dir, count):
    with Gallery.open(data_dir) as gallery:
        began, used = time.perf_counter(), time.process_time()
        done = gallery.index(root)
        seconds, cpu = time.perf_counter() - began, time.process_time() - used
    assert done.unchanged == count, done
    return {"rescan_s": round(seconds, 2), "rescan_cpu_s": round(cpu, 2)}


def watch(root, data_dir, seconds):
    """The whole service's share of a core, its index included, and then one photo's way in."""
    with serving(data_dir, folder=root, rescan_seconds=0) as service:
        until(lambda: not service.http.get("/indexing").json()["running"], 600)
        process = psutil.Process(service.process.pid)

        def used():
            return sum(sum(p.cpu_times()[:2]) for p in [process, *process.children()])

        before = used()
        time.sleep(seconds)
        idle = 100 * (used() - before) / seconds
        began = time.perf_counter()
        (root / "0/0/new.png").write_bytes(encoded("cat"))
        until(lambda: service.http.get("/images?must=cat").json()["total"])
        arrival = time.perf_counter() - began
    return {"idle_percent": round(idle, 2), "new_photo_s": round(arrival, 1)}


def pages(data_dir):
    """Medians of 21 pages of 50, newest first, over HTTP."""
    middle = f"{int(datetime(2015, 1, 1).timestamp())}_0"
    with serving(data_dir) as service:

        def median(**params):
            times = []
            for _ in range(21):
                began = time.perf_counter()
                page = service.http.get("/images", params={"order": "-taken_at", **params})
                times.append(1000 * (time.perf_counter() - began))
                assert page.raise_for_status().json()["images"]
            return round(statistics.median(times), 1)

        counts = service.http.get("/labels").json()["labels"]
        return {
            "images": service.http.get("/images?limit=1").json()["total"],
            "newest_ms": median(),
            "middle_ms": median(cursor=middle),
            "commonest_label_ms": median(must=max(counts, key=lambda x: x["count"])["label"]),
            "one_year_ms": median(where="taken_at:2010"),
            "by_name_ms": median(name="123"),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000, help="0 measures only the pages")
    parser.add_argument("--collection", type=Path, help="a data folder to take the pages from")
    parser.add_argument("--idle-seconds", type=float, default=30)
    options = parser.parse_args()
    if not (options.files or options.collection):
        parser.error("without --files, give a --collection")
    figures = {}
    with TemporaryDirectory() as scratch:
        root, data_dir = Path(scratch).resolve() / "photos", Path(scratch) / "data"
        if count := options.files:
            make_up(root, data_dir, count)
            figures = rescan(root, data_dir, count) | watch(root, data_dir, options.idle_seconds)
            share = figures["idle_percent"] + 100 * figures["rescan_cpu_s"] / rescan_pause(count)
            figures["idle_with_rescans_percent"] = round(share, 2)
            print(json.dumps({"files": count} | figures), flush=True)
        paging = pages(options.collection or data_dir)
    print(json.dumps(paging))
    sys.exit(any((figures | paging).get(name, 0) >= most for name, most in TARGETS.items()))


if __name__ == "__main__":
    main()
