"""Fitting the taught labels whose marks have changed, and tagging the stored images anew."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from codir.errors import Unavailable
from codir.gallery.labels import stand_ins
from codir.gallery.labels.shortlist import Shortlist
from codir.gallery.labels.stand_ins import MAX_EXAMPLES
from codir.method import taught as method
from codir.method.vectors import unit
from codir.runtime.model import Model
from codir.runtime.readout.labels import label_key
from codir.runtime.readout.terms import PROMPT
from codir.store.collection import Collection
from codir.store.records import embeddings, examples, taught
from codir.store.records.embeddings import Embeddings
from codir.store.records.examples import Example
from codir.store.records.taught import Lesson, TaughtLabel

QUESTIONS = 500
_PAGE = 2048
# A search first waits for the index to take what has been written, so writes stay small.
_WRITE = 128


class Learner:
    def __init__(self, collection: Collection, model: Model) -> None:
        self._collection, self._database = collection, collection.database
        self._model, self._readout = model, model.readout

    def steps(self) -> Iterator[None]:
        """Until every label is ready."""
        while labels := self._unready():
            with self._database.write() as records:
                self._collection.check_model(records)
                stand_ins.recover_once(records, self._readout)
            learned, failure = [], None
            for label in labels:
                try:
                    learned.append(self._learn(label))
                except Unavailable as error:  # A description without its tower holds up no other.
                    failure = error
                yield
            if failure and not learned:
                raise failure
            yield from self._retag(learned)

    def _unready(self) -> list[TaughtLabel]:
        with self._database.read() as records:
            return taught.unready(records)

    def _learn(self, label: TaughtLabel) -> TaughtLabel:
        """Images that are stored from now on get the new lesson."""
        usable = self._readout.has_look and label.name not in self._readout.labels
        lesson = self._fit(label) if usable and not label.deleted else None
        with self._database.write() as records:
            self._collection.check_model(records)
            if latest := taught.find(records, label.name):
                taught.save(records, replace(latest, lesson=lesson))
        return replace(label, lesson=lesson)

    def _fit(self, label: TaughtLabel) -> Lesson | None:
        with self._database.read() as records:
            yes, no = (
                examples.of_label(records, label.name, x, MAX_EXAMPLES) for x in (True, False)
            )
            sample = embeddings.sample(records, MAX_EXAMPLES)
        marked = {example.hash for example in yes + no}
        library = self._looks(list(sample.values[[x not in marked for x in sample.hashes]]))
        # A small library says little of what else there is to see.
        general = self._readout.background[: MAX_EXAMPLES - len(library)].astype(np.float32)
        prior = direction = None
        if label.description and self._model.text:
            direction = self._model.text.embed(PROMPT.format(label.description))
            prior = method.described(direction, self._readout.text_floor(direction), library)
        if not yes and direction is None:
            return None
        positives, negatives = (stand_ins.centred(self._readout, x) for x in (yes, no))
        suspect = method.SUSPECT_WITH_TEXT if self._model.text else method.SUSPECT
        classifier = method.fit(positives, negatives, np.vstack([library, general]), prior, suspect)
        centre = positives.sum(axis=0) if yes or direction is None else direction
        return Lesson(classifier, unit(centre), _implied(yes))

    def _looks(self, values: list) -> np.ndarray:
        if not values:
            return self._readout.background[:0].astype(np.float32)
        return self._readout.look(np.array(values))

    def _retag(self, labels: list[TaughtLabel]) -> Iterator[None]:
        """One pass over the collection. It is given up when all its labels have changed again."""
        doubts = {label.name: Shortlist(QUESTIONS) for label in labels}
        last, overtaken = 0, False
        while not overtaken:
            with self._database.read() as records:
                page = embeddings.after(records, last, _PAGE)
                if not len(page.numbers):
                    break
                changes = {label.name: label.changes for label in taught.unready(records)}
            touched = self._touched(page, labels, doubts)
            for start in range(0, len(touched), _WRITE):
                with self._collection.write() as records:
                    for record in records.by_numbers(touched[start : start + _WRITE]).values():
                        records.mark(record, record.marks)
                yield
            last = int(page.numbers[-1])
            overtaken = all(changes.get(label.name) != label.changes for label in labels)
            yield
        with self._database.write() as records:
            for label in labels:
                applied = label.applied if overtaken else label.changes
                taught.finish(records, label.name, applied, doubts[label.name].numbers.tolist())

    def _touched(
        self, page: Embeddings, labels: list[TaughtLabel], doubts: dict[str, Shortlist]
    ) -> list[int]:
        """The images that show one of the labels, or that should."""
        names = {label.name for label in labels}
        touched = np.array([bool(x) and not names.isdisjoint(json.loads(x)) for x in page.shown])
        if words := [f"{json.dumps(x)}:" for x in self._words_among(labels)]:
            # A word that is switched on again may have marks, or taught labels inside it.
            touched |= [bool(x) for x in page.shown]
            touched |= [any(key in x for key in words) for x in page.own]
        if lessons := {label.name: label.lesson for label in labels if label.lesson}:
            classifiers = np.array([lesson.classifier for lesson in lessons.values()])
            logits = method.logits(self._readout.look(page.values), classifiers)
            touched |= (logits > -1e-3).any(axis=1)
            for name, column in zip(lessons, logits.T, strict=True):
                doubts[name].consider(page.numbers, np.abs(column))
        return page.numbers[touched].tolist()

    def _words_among(self, labels: list[TaughtLabel]) -> list[str]:
        """Those that were switched, or whose name a taught label has taken or given back."""
        keys = {label_key(label.name) for label in labels}
        return [word for word in self._readout.vocabulary.facets if label_key(word) in keys]


def _implied(positives: list[Example]) -> list[str]:
    counts = Counter(label for example in positives for label in example.labels)
    return sorted(label for label, count in counts.items() if 2 * count > len(positives))
