"""Grow a collection to each size in turn, and measure it through a real `codir serve`.

    python -m benchmarks.scale SOURCE WORK [--sizes 10000 100000 1000000]

SOURCE is a data folder of real photos. Each record is one of theirs with noise on its factors,
half of them with one more object, and with a made-up look, album and date. Previews are empty.
WORK is the data folder to fill; a second run goes on from what it holds. Prints JSON lines.
"""

import argparse
import json
import statistics
from contextlib import closing
from pathlib import Path

from benchmarks.scale.exact import Exact
from benchmarks.scale.filling import grow
from benchmarks.scale.made_up import Maker
from benchmarks.scale.searches import measure
from codir.gallery.bundles import open_model, own_bundle
from codir.gallery.process import Process
from codir.settings import Settings
from codir.store.databases.sqlite import SqliteDatabase
from codir.store.store import Store


def show(figures):
    print(json.dumps(figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--queries", type=int, default=200, help="0 only fills the folder.")
    options = parser.parse_args()
    with closing(SqliteDatabase(options.source)) as source, source.read() as records:
        real, bundle = records.after(0, 20_000), own_bundle(source, records)
        preview = statistics.mean(len(records.preview(record)) for record in real)
    show({"real_photos": len(real), "their_mean_preview_kb": round(preview / 1e3, 1)})
    settings = Settings(data_dir=options.work, model=str(bundle.folder))
    for size in sorted(options.sizes):
        with closing(Store(settings)) as collection:
            model = open_model(collection.database, Process(settings))
            exact = Exact(collection.database, size, model)
            for figures in grow(collection, size, Maker(real, model.readout), exact):
                show(figures)
        if options.queries:
            for figures in measure(options.work, exact, model, options.queries):
                show({"records": len(exact.vectors)} | figures)


if __name__ == "__main__":
    main()
