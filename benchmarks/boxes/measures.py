"""The measures, for a collection of COCO's photos. A photo is its row in the `Library`."""

import random
from statistics import mean

from sklearn.metrics import average_precision_score

from benchmarks.edits.__main__ import average_precision
from benchmarks.edits.library import HITS
from codir.method.boxes import Box
from codir.method.taught import logits

EXAMPLES = 5


def true_boxes(library, row, thing):
    return [Box(*x[1:]).clipped() for x in library.photos[row].boxes if x.label == thing]


def small_boxes(library, thing):
    """The box of each photo in which the largest such thing fills 2 to 20%."""
    rows = sorted(library.having(thing, 0.02) - library.having(thing, 0.2))
    return {x: max(true_boxes(library, x, thing), key=lambda box: box.area) for x in rows}


def cropped(library, row, box):
    image = library.photos[row].open()
    return image.crop([side * size for side, size in zip(box, 2 * image.size, strict=True)])


def search_scores(library, things, each):
    """Rows for a box, its crop and its whole photo, over up to `each` queries for each thing."""
    rng, scores = random.Random(0), {"a box": [], "its crop": [], "the whole photo": []}
    for thing in (x for x in things if len(library.having(x)) > HITS):
        boxes = small_boxes(library, thing)
        for row in rng.sample([*boxes], min(each, len(boxes))):
            crop = cropped(library, row, boxes[row])
            requests = {"id": row, "box": boxes[row]}, {"image": crop}, {"id": row}
            for found, request in zip(scores.values(), requests, strict=True):
                hits = library.search(**request, without=row)[0]
                found.append(average_precision(hits, library.having(thing) - {row}))
    return [[name, len(found), mean(found)] for name, found in scores.items()]


def judged(box, truths):
    """Whether a box has its centre on one of the true ones, and its best overlap with any."""
    box = Box(*box)
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    shared = [Box(*map(max, box[:2], t[:2]), *map(min, box[2:], t[2:])).area for t in truths]
    overlaps = [x / (box.area + t.area - x) for x, t in zip(shared, truths, strict=True)]
    is_on = any(t.left <= x <= t.right and t.top <= y <= t.bottom for t in truths)
    return float(is_on), max(overlaps, default=0.0)


def summary(name, results):
    return [name, len(results), *map(mean, zip(*results, strict=True))]


def drawn_rows(library, count):
    """Rows for the boxes of `classify`, and for the middle of the photo as a guess."""
    results = {"all": [], "those that are right": [], "the same, by the photo's middle": []}
    every, right, middle = results.values()
    for row in random.Random(0).sample(range(len(library.photos)), count):
        for tag in library.gallery.classify(id=library.records[row].id, explain=True).labels:
            if tag.label in library.objects:
                every.append(judged(tag.box, truths := true_boxes(library, row, tag.label)))
                if truths:
                    right.append(every[-1])
                    middle.append(judged((0.25, 0.25, 0.75, 0.75), truths))
    return [summary(name, found) for name, found in results.items()]


def word_rows(library, things, each):
    """Rows for where a search by word points, in up to `each` photos that have each thing."""
    rng, located, middle, tagged = random.Random(0), [], [], []
    for thing in things:
        having = sorted(library.having(thing))
        for row in rng.sample(having, min(each, len(having))):
            record, truths = library.records[row], true_boxes(library, row, thing)
            found = library.gallery.search(add=thing, locate=record.id, limit=1).located
            located.append(judged(found.box, truths) if found else (0.0, 0.0))
            middle.append(judged((0.25, 0.25, 0.75, 0.75), truths))
            tagged += located[-1:] * (thing in record.labels)
    rows = {"has it": located, "has it, and is tagged so": tagged, "has it, by its middle": middle}
    return [summary(name, found) for name, found in rows.items() if found]


def teaching_rows(library, things, draws):
    """Rows for a label taught from five boxes, and from the same five photos whole."""
    rng, gallery, scores = random.Random(0), library.gallery, {"boxes": [], "whole photos": []}
    for thing in things:
        boxes = small_boxes(library, thing)
        for _ in range(draws if len(boxes) >= EXAMPLES else 0):
            rows = rng.sample([*boxes], EXAMPLES)
            given = {library.records[row].id: boxes[row] for row in rows}
            others = [row for row in range(len(library.photos)) if row not in rows]
            truth = [thing in library.areas[row] for row in others]
            for found, marks in zip(
                scores.values(), ({"boxes": given}, {"yes": given}), strict=True
            ):
                gallery.teach("my thing", **marks)
                probe = gallery.core.taxonomy().taught["my thing"].probe
                gallery.delete_label("my thing")
                odds = logits(library.embeddings[others], probe.classifier)
                f1 = 2 * (odds[truth] > 0).sum() / ((odds > 0).sum() + sum(truth))
                found.append((float(average_precision_score(truth, odds)), float(f1)))
    return [summary(name, found) for name, found in scores.items()]
