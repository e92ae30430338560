"""Grow a collection to each size in turn, and measure it through a real `codir serve`.

    python -m benchmarks.scale SOURCE WORK [--sizes 10000 100000 1000000]

SOURCE is a data folder of real photos. Each record is one of theirs with noise on its factors,
half of them with one more object, and with a made-up album and date. Previews are left empty.
WORK is the data folder to fill; a second run goes on from what it holds. Prints JSON lines.
"""

import argparse
import json
import statistics
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil

from benchmarks.words.descriptions import descriptions
from codir.gallery import stored_images
from codir.gallery.bundles import open_model, own_bundle
from codir.method.factors import Factors
from codir.method.vectors import unit
from codir.runtime.model import Encoding
from codir.settings import Settings
from codir.store.collection import Collection
from codir.store.databases.sqlite import SqliteDatabase
from codir.store.records.record import Analysis, Record
from tests.serving import serving

NOISE = 0.03  # Of the spread of each column of U and each row of V.
BATCH = 1000
ALBUMS = 100
YEAR = 365.25 * 86_400
FILTERS = {
    "similar": {},
    "swap": {},
    "swap, strict=false": {"strict": "false"},
    "swap in one album": {"where": "album:7"},
    "swap since a date": {"where": "taken_at>=2020"},
}


@contextmanager
def reading(data_dir):
    with closing(SqliteDatabase(data_dir)) as database, database.read() as records:
        yield records


def made_up(number, real, model):
    chance = np.random.default_rng(number)
    origin, other = (real[i] for i in chance.integers(len(real), size=2))
    encoding = stored_images.encoding(origin)
    u, s, v = encoding.factors.u, encoding.factors.s, encoding.factors.v
    u = u + NOISE * u.std(axis=0) * chance.standard_normal(u.shape, np.float32)
    v = v + NOISE * v.std(axis=1, keepdims=True) * chance.standard_normal(v.shape, np.float32)
    factors = Factors(u, s, v)
    if number % 2 and (labels := [*other.content.analysis.labels]):
        added = model.readout.labels.row(labels[chance.integers(len(labels))])
        factors = model.readout.method(None).edit(factors, [added], [])
    packed = factors.to_bytes()
    factors = Factors.from_bytes(packed)
    scores = model.readout.scores(factors)
    labels = {
        model.readout.labels.names[i]: float(scores[i])
        for i in np.flatnonzero(model.readout.present(scores))
    }
    look = encoding.embedding
    if look is not None:  # Moved toward another photo's, so that no two records tie.
        look = look + chance.uniform(0, 0.5) * stored_images.embedding(other)
        parts = look.reshape(-1, model.readout.background.shape[1])
        look = unit(parts.astype(np.float32)).ravel().astype("<f2")
    vector = model.readout.space.vector(Encoding(factors, look, None), scores)
    analysis = Analysis(labels, vector, packed, None if look is None else look.tobytes())
    taken = datetime.fromtimestamp(int(chance.uniform(35, 55) * YEAR), UTC)  # 2005 to 2024
    metadata = {"album": int(chance.integers(ALBUMS)), "taken_at": taken.isoformat()}
    content = replace(origin.content, hash=chance.bytes(32).hex(), exif={}, analysis=analysis)
    return Record(str(number), f"{number}.jpg", content, metadata, uploaded=True)


def grow(collection, size, real, model):
    """The store's time alone: making the records up is left out, and so is any inference."""
    with collection.database.read() as records:
        start = records.tally("image")
    waits = []
    for first in range(start, size, BATCH):
        batch = [made_up(number, real, model) for number in range(first, min(first + BATCH, size))]
        began = time.perf_counter()
        with collection.write() as records:
            for record in batch:
                records.save(record, b"")
        collection.index().page({}, 0, 1)  # Waits, as a search would, for any graph being built.
        waits.append(time.perf_counter() - began)
    if not waits:
        return {}
    return {
        "stored_per_s": round((size - start) / sum(waits)),
        "longest_wait_s": round(max(waits), 1),
    }


class Exact:
    """Every vector in memory, to tell what a search should have found."""

    def __init__(self, data_dir, model):
        with reading(data_dir) as records:
            size, last = records.tally("image"), 0
            self.vectors = np.zeros((size, model.bundle.manifest.vector_size), np.float32)
            self.shows = {name: np.zeros(size, bool) for name in model.readout.labels.names}
            self.wheres = {"album:7": np.zeros(size, bool), "taken_at>=2020": np.zeros(size, bool)}
            while page := records.after(last, BATCH):
                last = page[-1].number
                for record in page:
                    row = int(record.id)
                    self.vectors[row] = record.content.analysis.vector
                    self.wheres["album:7"][row] = record.given["album"] == 7
                    self.wheres["taken_at>=2020"][row] = record.given["taken_at"] >= "2020"
                    for label in record.content.analysis.labels:
                        self.shows[label][row] = True

    def best(self, scores, params):
        allowed = self.wheres[params["where"]].copy() if "where" in params else None
        allowed = np.ones(len(self.vectors), bool) if allowed is None else allowed
        if "id" in params:
            allowed[int(params["id"])] = False
        if "with" in params and "strict" not in params:
            allowed &= self.shows[params["with"]] & ~self.shows[params["replace"]]
        rows = np.flatnonzero(allowed)
        if not len(rows):
            return set()
        return {
            str(row) for row in rows[np.argpartition(-scores[rows], min(10, len(rows) - 1))[:10]]
        }


def swaps(data_dir, size, model, count):
    """Records, each with an object that it shows and one of the same group that it does not."""
    chance = np.random.default_rng(0)
    parents = {label.name: label.parent for label in model.bundle.manifest.labels if label.parent}
    with reading(data_dir) as records:
        for number in chance.permutation(size):
            record = records.by_id(str(number))
            shown = record.content.analysis.labels
            pairs = [
                (old, new)
                for old in shown
                for new in parents
                if parents[new] == parents.get(old) and new not in shown
            ]
            if pairs:
                yield record, *pairs[chance.integers(len(pairs))]
                if (count := count - 1) == 0:
                    return


def questions(queries, model):
    """Each kind of search, with its requests' parameters and the queries that they come to."""

    def asked(record, old, new, swap, extra):
        params, edit = {"replace": old, "with": new}, {"add": [new], "remove": [old]}
        query = model.query(stored_images.encoding(record), **(edit if swap else {}))
        return {"id": record.id} | (params if swap else {}) | extra, query

    for name, extra in FILTERS.items():
        yield name, [asked(*query, name != "similar", extra) for query in queries]
    if model.text:
        yield "text", [({"text": x}, model.query(None, text=x)) for x in descriptions().values()]


def timed(http, verb, route, **request):
    began = time.perf_counter()
    answer = http.request(verb, route, **request).raise_for_status()
    return 1000 * (time.perf_counter() - began), answer.json()


def measure(data_dir, size, model, count):
    exact, queries = Exact(data_dir, model), list(swaps(data_dir, size, model, count))
    began = time.perf_counter()
    with serving(data_dir) as service:
        figures = {"start_s": round(time.perf_counter() - began, 1)}
        for name, searches in questions(queries, model):
            answers = [timed(service.http, "POST", "/search", params=x) for x, _ in searches]
            right = wanted = 0
            scores = np.array([query.vector for _, query in searches]) @ exact.vectors.T
            for (params, _), (_, found), row in zip(searches, answers, scores, strict=True):
                best = exact.best(row, params)
                right += len(best & {hit["id"] for hit in found["hits"][:10]})
                wanted += len(best)
            median, slow = np.percentile([ms for ms, _ in answers], [50, 95]).round(1)
            figures[name] = {"ms": median, "p95_ms": slow, "recall": round(right / wanted, 3)}
        for name, verb, route, request in [
            ("list_ms", "GET", "/images", {}),
            ("list_since_a_date_ms", "GET", "/images", {"params": {"where": "taken_at>=2020"}}),
            ("labels_ms", "GET", "/labels", {}),
            ("patch_ms", "PATCH", "/images/0", {"json": {"metadata": {"seen": True}}}),
        ]:
            times = [timed(service.http, verb, route, **request)[0] for _ in range(9)]
            figures[name] = round(statistics.median(times), 1)
        process = psutil.Process(service.process.pid)
        memory = [p.memory_info() for p in [process, *process.children()]]
    files = [path.stat() for path in data_dir.rglob("*")]
    return figures | {
        "resident_mb": round(sum(m.rss for m in memory) / 1e6),
        "of_it_mapped_files_mb": round(sum(getattr(m, "shared", 0) for m in memory) / 1e6),
        "disk_mb": round(sum(file.st_blocks * 512 for file in files) / 1e6),
    }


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
    print(json.dumps({"real_photos": len(real), "their_mean_preview_kb": round(preview / 1e3, 1)}))
    settings = Settings(data_dir=options.work, model=str(bundle.folder))
    for size in sorted(options.sizes):
        with closing(Collection(settings)) as collection:
            model = open_model(collection.database, settings)
            figures = grow(collection, size, real, model)
            with collection.database.read() as records:
                size = records.tally("image")
        if options.queries:
            figures |= measure(options.work, size, model, options.queries)
        print(json.dumps({"records": size} | figures), flush=True)


if __name__ == "__main__":
    main()
