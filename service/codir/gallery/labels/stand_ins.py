"""Stored photos that stand in for a taught label's examples whose embeddings are lost.

They are lost in two ways: a move to another model cannot read an erased picture again, and
format 2 of the collection kept nothing of a deleted example.
"""

import json
import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from codir.gallery.labels.shortlist import Shortlist
from codir.method.taught import logits
from codir.method.vectors import unit
from codir.runtime.readout.readout import Readout
from codir.store.records import embeddings, examples, taught
from codir.store.records.examples import Example, RetiredExample
from codir.store.records.queries import Records
from codir.store.records.taught import TaughtLabel

log = logging.getLogger(__name__)

MAX_EXAMPLES = 1000  # Of yes marks, of no marks, and of unmarked photos, in one fit.
# The hash of a retired example that is no picture, but the centred mean of lost examples.
CENTROID = ""
_RECOVERED = "lost examples recovered"
_UNKNOWN_COUNT = 20  # Stand-ins for a label that lost we know not how many examples.
_SAME_CENTROID = 0.99  # A cosine. One example in five that is missing falls below it.
_PAGE = 2048


class _Vacancy(NamedTuple):
    """Room for `size` photos on one side of a probe's boundary, furthest along `direction`."""

    label: str
    classifier: np.ndarray
    yes: bool
    direction: np.ndarray
    size: int


def centred(readout: Readout, found: Sequence[Example]) -> np.ndarray:
    """Return the examples' centred embeddings, (n, d)."""
    rows = [
        x.embedding if x.hash == CENTROID else readout.centred_embedding(x.embedding) for x in found
    ]
    return np.array(rows, np.float32).reshape(len(rows), readout.background.shape[1])


def recover_once(records: Records, readout: Readout) -> None:
    """Give retired examples to each label whose examples were deleted under format 2.

    Such a label's stored centroid is no longer that of its marks. So this must come before the
    first change of a mark, and before the first fit.
    """
    if records.fact(_RECOVERED):
        return
    vacancies = []
    for label in taught.everything(records):
        if label.probe and _has_lost_examples(records, readout, label):
            probe = label.probe
            centroid, implied = probe.centroid.astype("<f2").tobytes(), json.dumps(probe.implied)
            row = RetiredExample(label.name, CENTROID, True, centroid, implied)
            examples.save_retired(records, [row])
            weights = probe.classifier[:-1]
            vacancies.append(_Vacancy(label.name, probe.classifier, True, weights, _UNKNOWN_COUNT))
    _fill(records, readout, vacancies)
    records.set_fact(_RECOVERED, "true")


def replace_lost(records: Records, readout: Readout) -> None:
    """Before a move, exchange the retired examples whose pictures are gone for stored photos.

    `readout` is the old model's. Each example that is left is in the collection or in the trash.
    """
    recover_once(records, readout)
    vacancies, trashed = [], examples.hashes_in_trash(records)
    for label in taught.everything(records):
        rows = examples.retired(records, label.name)
        kept = {row.hash for row in rows if row.hash in trashed or records.by_hash(row.hash)}
        examples.drop_retired(records, label.name)
        examples.save_retired(records, [row for row in rows if row.hash in kept])
        for yes in True, False:
            lost = [
                Example(row.hash, np.frombuffer(row.embedding, "<f2"), [])
                for row in rows
                if row.yes == yes and row.hash not in kept and row.embedding
            ]
            if lost and label.probe:
                classifier = label.probe.classifier
                # The photos that it is surest of, or those most like the ones that it was denied.
                direction = classifier[:-1] if yes else centred(readout, lost).mean(axis=0)
                vacancies.append(_Vacancy(label.name, classifier, yes, direction, len(lost)))
    _fill(records, readout, vacancies)
    for name in (x.label for x in vacancies if x.yes):
        if not examples.of_label(records, name, True, 1):
            log.warning(
                "All photos of the label %r were erased. Mark some to teach it again.", name
            )


def _has_lost_examples(records: Records, readout: Readout, label: TaughtLabel) -> bool:
    """Return whether the label was fitted to other positive examples than it has now."""
    assert label.probe
    if positives := examples.of_label(records, label.name, True, MAX_EXAMPLES):
        centroid = unit(centred(readout, positives).sum(axis=0))
        return bool(centroid @ label.probe.centroid < _SAME_CENTROID)
    # One that was taught by its description alone never had any.
    return not label.description or bool(label.probe.implied)


def _fill(records: Records, readout: Readout, vacancies: list[_Vacancy]) -> None:
    """Retire a copy of the stored photos that best fill each vacancy, in one pass over all."""
    if not vacancies:
        return
    classifiers = np.array([x.classifier for x in vacancies])
    directions = np.array([x.direction for x in vacancies])
    taken = [
        {x.hash for yes in (True, False) for x in examples.of_label(records, name, yes, None)}
        for name, *_ in vacancies
    ]
    best, last = [Shortlist(x.size) for x in vacancies], 0
    while len((page := embeddings.after(records, last, _PAGE)).numbers):
        photos = readout.centred_embedding(page.values)
        tagged, along = logits(photos, classifiers).T > 0, directions @ photos.T
        for row, vacancy in enumerate(vacancies):
            free = (tagged[row] == vacancy.yes) & [x not in taken[row] for x in page.hashes]
            best[row].consider(page.numbers[free], -along[row, free])
        last = int(page.numbers[-1])
    for vacancy, chosen in zip(vacancies, best, strict=True):
        found = records.by_numbers(chosen.numbers.tolist()).values()
        rows = [examples.as_retired(x, vacancy.label, vacancy.yes) for x in found]
        examples.save_retired(records, rows)
