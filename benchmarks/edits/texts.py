"""Free text: what it finds, and whether it knows when there is nothing to find.

The descriptions of COCO's objects avoid their names. They and the absent things are model-written,
once, and were not revised for their scores.
"""

import csv
from pathlib import Path

import numpy as np

CAPTIONS = 300


def descriptions():
    with Path(__file__).with_name("descriptions.csv").open(encoding="utf-8") as file:
        found = {row["label"]: row["description"] for row in csv.DictReader(file, delimiter=";")}
    assert not any(word in text.lower() for name, text in found.items() for word in name.split())
    return found


def text_rows(library):
    """Precision@5 of a description and of a name, and how often a caption finds its own photo."""
    rankers = {
        "codir": lambda text: library.search(text=text)[0],
        "the embedding alone": lambda text: library.nearest(library.embed(text)),
    }
    for name, hits in rankers.items():

        def precision(label, text, hits=hits):
            return len(library.having(label).intersection(hits(text)[:5])) / 5

        own = [hits(x.captions[0])[:1] == [row] for row, x in enumerate(library.photos[:CAPTIONS])]
        yield [
            name,
            np.mean([precision(*pair) for pair in descriptions().items()]),
            np.mean([precision(label, label) for label in descriptions()]),
            np.mean(own),
        ]


def closeness_rows(library):
    """For each set of texts, the share of searches that say that nothing is close."""
    shown = [x for x in descriptions().items() if len(library.having(x[0], 0.04)) >= 3]
    sets = {
        "things that no photo shows, and nonsense": Path(__file__)
        .with_name("absent.txt")
        .read_text(encoding="utf-8")
        .splitlines(),
        "captions of stored photos": [x.captions[0] for x in library.photos[:CAPTIONS]],
        "descriptions of objects that are there": [text for _, text in shown],
    }
    for name, texts in sets.items():
        answers = (library.search(text=text)[1] for text in texts)
        yield [name, len(texts), np.mean([not any(x.close for x in y.hits) for y in answers])]
