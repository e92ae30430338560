"""What it costs when each taught label is the parent of the next.

    python -m benchmarks.teaching.chain [--labels 200 1000] [--model MODEL]

Each number of labels is stored twice over 100 drawn photos, as a chain and without parents. The
labels are alike, so a photo that shows one shows them all in both. `learning_all` fits them all
and tags the photos, as after a move. `one_more` then teaches the last one from every photo.
Times are CPU seconds of this process.
"""

import argparse
import json
import tempfile
import time
from itertools import cycle, islice

from codir import Gallery
from codir.store.records import taught
from codir.store.records.taught import TaughtLabel
from tests.pictures import OBJECTS, encoded

PHOTOS = 100


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def store_unlearned(gallery, names, parents, ids):
    """Store labels and their yes marks in one transaction, which no request can do."""
    with gallery.core.write() as records:
        for name, parent in zip(names, parents, strict=False):
            taught.save(records, TaughtLabel(name, parent, changes=1))
        for id in ids:
            records.mark(records.by_id(id), dict.fromkeys(names, True))


def costs(model, count, chained):
    """Return the time to learn all labels but the last, and the time to teach that one."""
    *names, last = (f"label {n}" for n in range(count))
    parents = [None, *names] if chained else [None] * count
    with tempfile.TemporaryDirectory() as folder, Gallery.open(folder, model) as gallery:
        things = islice(cycle(OBJECTS), PHOTOS)
        added = gallery.add([encoded(thing, seed=n) for n, thing in enumerate(things)])
        ids = [result.id for result in added.results]
        store_unlearned(gallery, names, parents, ids[:5])
        return (
            cpu_seconds(lambda: gallery.teach(names[0])),
            cpu_seconds(lambda: gallery.teach(last, yes=ids, parent=parents[-1])),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, nargs="+", default=[200, 1000])
    parser.add_argument("--model", default="tests/samples/look-bundle")
    options = parser.parse_args()
    for count in options.labels:
        chain, flat = (costs(options.model, count, chained) for chained in (True, False))
        row = {"labels": count}
        for name, a, b in zip(("learning_all", "one_more"), chain, flat, strict=True):
            row |= {f"{name}_s": round(a, 2), f"{name}_chain_over_flat": round(a / b, 2)}
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
