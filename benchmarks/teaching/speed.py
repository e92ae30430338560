"""How long a mark takes to reach every photo, and what 200 taught labels cost.

    python -m benchmarks.teaching.speed DATA [--photos PHOTOS]

DATA is a data folder that benchmarks.scale filled. Its labels are deleted again afterwards. With
PHOTOS, indexing and search are timed with 200 labels and without, in turns.
"""

import argparse
import json
import random
import shutil
import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

from codir import Gallery
from codir.runtime.imaging import walk
from tests.serving import serving


def timed(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def until_ready(data_dir, count):
    """Each label is taught from a photo and its four nearest, while a client keeps searching."""
    waits, searches, tagged = [], [], []
    with serving(data_dir) as service:
        http = service.http

        def search(id):
            return http.post("/search", params={"id": id, "context": 1}).raise_for_status().json()

        for number in range(count):
            yes = [hit["id"] for hit in search(number)["hits"][:4]]
            began = time.perf_counter()
            label = http.put("/labels/timed", json={"yes": [str(number), *yes]}).json()
            while not label["ready"]:
                searches.append(timed(search, number))
                time.sleep(0.05)
                label = http.get("/labels/timed").json()
            waits.append(time.perf_counter() - began)
            tagged.append(label["count"])
            http.delete("/labels/timed").raise_for_status()
    return {
        "ready_s": [round(x, 2) for x in waits],
        "tagged": tagged,
        "search_meanwhile_ms": round(1000 * statistics.median(searches)),
        "slowest_search_ms": round(1000 * max(searches)),
    }


def cost_of_many(data_dir, photos):
    photos = list(islice(walk.photos(photos), 200))
    with tempfile.TemporaryDirectory() as scratch:
        copies = [shutil.copytree(data_dir, Path(scratch, x)) for x in ("none", "many")]
        with Gallery.open(copies[0]) as none, Gallery.open(copies[1]) as many:
            ids = random.Random(0).sample([x.id for x in many.images(limit=1000).images], 200)
            for id in ids:
                many.teach(f"label {id}", yes=id, wait=False)
            many.teach(f"label {id}")
            indexing = [[timed(x.add, photos[n::5]) for x in (none, many)] for n in range(5)]
            search = [[timed(x.search, id=id) for x in (none, many)] for id in ids]
    return {
        f"{name}_with_200_over_without": round(statistics.median(b / a for a, b in pairs), 3)
        for name, pairs in (("indexing", indexing), ("search", search))
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", type=int, default=5)
    parser.add_argument("--photos", type=Path)
    options = parser.parse_args()
    print(json.dumps(until_ready(options.data, options.labels)), flush=True)
    if options.photos:
        print(json.dumps(cost_of_many(options.data, options.photos)))


if __name__ == "__main__":
    main()
