"""The time and recall of each kind of search, and what the service takes of the machine."""

import statistics
import time
from contextlib import closing

import numpy as np
import psutil

from benchmarks.edits.texts import descriptions
from codir.gallery import stored_images
from codir.runtime.readout.query import Intent, build_query
from codir.store.databases.sqlite import SqliteDatabase
from tests.serving import serving

FILTERS = {
    "similar": {},
    "swap": {},
    "swap, strict=false": {"strict": "false"},
    "swap in one album": {"where": "album:7"},
    "swap since a date": {"where": "taken_at>=2020"},
}


def swaps(data_dir, size, model, count):
    """Records, each with an object that it shows and one of the same group that it does not."""
    chance = np.random.default_rng(0)
    parents = {label.name: label.parent for label in model.bundle.manifest.labels if label.parent}
    with closing(SqliteDatabase(data_dir)) as database, database.read() as records:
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
        texts = {x: Intent(description=model.text.embed(x)) for x in descriptions().values()}
        queries = {text: build_query(model.readout, intent) for text, intent in texts.items()}
        yield "text", [({"text": x, "literal": True}, query) for x, query in queries.items()]


def timed(http, verb, route, **request):
    began = time.perf_counter()
    answer = http.request(verb, route, **request).raise_for_status()
    return 1000 * (time.perf_counter() - began), answer.json()


def measure(data_dir, exact, model, count):
    queries = list(swaps(data_dir, len(exact.vectors), model, count))
    began = time.perf_counter()
    with serving(data_dir) as service:
        yield {"start_s": round(time.perf_counter() - began, 1)}
        for name, searches in questions(queries, model):
            answers = [timed(service.http, "POST", "/search", params=x) for x, _ in searches]
            right = wanted = 0
            scores = np.array([query.vector for _, query in searches]) @ exact.vectors.T
            for (params, _), (_, found), row in zip(searches, answers, scores, strict=True):
                best = exact.best(row, params)
                right += len(best & {hit["id"] for hit in found["hits"][:10]})
                wanted += len(best)
            median, slow = np.percentile([ms for ms, _ in answers], [50, 95]).round(1)
            yield {name: {"ms": median, "p95_ms": slow, "recall": round(right / wanted, 3)}}
        for name, verb, route, request in [
            ("list_ms", "GET", "/images", {}),
            ("list_since_a_date_ms", "GET", "/images", {"params": {"where": "taken_at>=2020"}}),
            ("labels_ms", "GET", "/labels", {}),
            ("patch_ms", "PATCH", "/images/0", {"json": {"metadata": {"seen": True}}}),
        ]:
            times = [timed(service.http, verb, route, **request)[0] for _ in range(9)]
            yield {name: round(statistics.median(times), 1)}
        process = psutil.Process(service.process.pid)
        memory = [p.memory_info() for p in [process, *process.children()]]
    files = [path.stat() for path in data_dir.rglob("*")]
    yield {
        "resident_mb": round(sum(m.rss for m in memory) / 1e6),
        "of_it_mapped_files_mb": round(sum(getattr(m, "shared", 0) for m in memory) / 1e6),
        "disk_mb": round(sum(file.st_blocks * 512 for file in files) / 1e6),
    }
