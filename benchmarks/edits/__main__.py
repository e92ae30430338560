"""Score each kind of edit beside arithmetic on the backbone's embeddings, and score free text.

    codir index COCO/test --data-dir WORK --model accurate
    python -m benchmarks.edits COCO WORK [--split test]

The measure is mAP@10 among the captioned photos. The rival is handed the parsed edit, and gets the
best of its weights on these very queries.
"""

import argparse
import random
import statistics
import time
from itertools import product
from pathlib import Path

from benchmarks.edits.library import HITS, Library
from benchmarks.edits.queries import KINDS
from benchmarks.edits.texts import closeness_rows, text_rows
from benchmarks.printing import show
from codir import Gallery
from codir_training.data import read_photos

QUERIES = 300
WEIGHTS = list(product((2, 4, 8, 16, 32, 100), (0, 0.25, 0.5, 1)))


def average_precision(hits, right):
    found = [place for place, hit in enumerate(hits, 1) if hit in right]
    return sum(count / place for count, place in enumerate(found, 1)) / min(HITS, len(right))


def own_rows(query):
    request = query.request
    return {request.get("id"), *request.get("like", ()), *request.get("unlike", ())} - {None}


def edit_rows(library):
    for name, kind in KINDS.items():
        rng = random.Random(0)
        queries = list(kind(library, rng))
        queries = rng.sample(queries, min(QUERIES, len(queries)))
        ours = [average_precision(library.search(**x.request)[0], x.right) for x in queries]
        rival = (
            [
                average_precision(library.nearest(x.arithmetic(*weights), own_rows(x)), x.right)
                for x in queries
            ]
            for weights in WEIGHTS
        )
        yield [name, len(queries), statistics.mean(ours), max(map(statistics.mean, rival))]


def speed_rows(library):
    """Milliseconds for texts that have not been asked before, taken in turns."""
    forms = {
        "a plain text": ({}, "a {} on a rainy afternoon"),
        "a sentence on labels": ({"id": 0}, "a {} instead of the person"),
        "a sentence with a phrase": ({"id": 0}, "a very small {} instead of the person"),
        "a sentence with two": ({"id": 0}, "a very old {0} instead of the person, in {0} country"),
    }
    times = {name: [] for name in forms}
    for thing in library.objects[:30]:
        for name, (request, form) in forms.items():
            began = time.perf_counter()
            library.search(**request, text=form.format(thing))
            times[name].append(1000 * (time.perf_counter() - began))
    medians = {name: statistics.median(x) for name, x in times.items()}
    return [[name, round(x), x / medians["a plain text"]] for name, x in medians.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    with Gallery.open(args.work) as gallery:
        library = Library(gallery, read_photos(args.coco, args.split, purpose="test"))
        show("Edits", ["kind", "queries", "codir", "embedding arithmetic"], edit_rows(library))
        header = ["", "precision@5 of a description", "of the name", "a caption finds its photo"]
        show("Free text", header, text_rows(library))
        show("Nothing is close", ["texts", "number", "say so"], closeness_rows(library))
        show("Speed", ["a new text", "ms", "over a plain text"], speed_rows(library))


if __name__ == "__main__":
    main()
