"""All the labels of a collection, and which of them an image shows."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from codir.errors import InvalidInput
from codir.gallery import stored_images
from codir.method.taught import chance, logits
from codir.runtime.bundle.manifest import KnownLabel
from codir.runtime.readout.labels import Labels
from codir.runtime.readout.readout import Readout
from codir.store.records import taught
from codir.store.records.queries import Records
from codir.store.records.record import Record
from codir.store.records.taught import TaughtLabel


class Taxonomy:
    """The model's labels and the taught ones, as they were at one moment."""

    def __init__(self, readout: Readout, labels: Sequence[TaughtLabel] = ()) -> None:
        self.readout = readout
        # A later model may know a taught label's name. Its marks then go to the model's label.
        self.taught = {x.name: x for x in labels if not x.deleted and x.name not in readout.labels}
        own = readout.description.labels
        known = Labels([KnownLabel(name=x) for x in [*readout.labels.names, *self.taught]])
        self.parents = {x.name: x.parent for x in own} | {
            x.name: known.names[known.row(x.parent)] if x.parent and x.parent in known else None
            for x in self.taught.values()
        }
        self.labels = known
        lessons = {x.name: x.lesson for x in self.taught.values() if x.lesson}
        self._learned = list(lessons)
        self._classifiers = np.array([lesson.classifier for lesson in lessons.values()])

    def spelled(self, text: str) -> str:
        """The label as the collection spells it. Raises InvalidInput if there is none."""
        return self.labels.names[self.labels.row(text)]

    def ancestors(self, label: str) -> Iterator[str]:
        """Its parent, that one's parent, and so on."""
        while parent := self.parents.get(label):
            yield (label := parent)

    def need_look(self, job: str) -> None:
        if not self.readout.has_look:
            raise InvalidInput(
                f"{job} needs each photo's look, and this collection's model keeps none. Move to a "
                "newer one with `codir reindex --model small`, or train your "
                "own again."
            )

    def taught_scores(self, embedding: np.ndarray | None, above: float = -1) -> dict[str, float]:
        """Those of the taught labels' scores for a photo that are `above`."""
        if embedding is None or not self._learned:
            return {}
        scores = chance(logits(self.readout.look(embedding), self._classifiers))
        rows = np.flatnonzero(scores > above)
        return {self._learned[row]: round(float(scores[row]), 2) for row in rows}

    def shown(self, record: Record) -> dict[str, float]:
        """A stored image's labels, best first."""
        found = self.taught_scores(stored_images.embedding(record), above=0.5)
        if not found and not record.marks:
            return record.content.analysis.labels
        return self.amended(record.content.analysis.labels | found, record.marks)

    def amended(self, found: Mapping[str, float], marks: Mapping[str, bool]) -> dict[str, float]:
        """The labels `found`, once marks have overruled them and groups have followed."""
        # A mark on a label of an earlier model waits for a model that knows it.
        marks = {label: yes for label, yes in marks.items() if label in self.parents}
        refused = {label for label, yes in marks.items() if not yes}
        granted = {label: 1.0 for label, yes in marks.items() if yes}
        if self.readout.description.exclusive and granted.keys() - self.taught.keys():
            refused |= found.keys() - self.taught.keys() - granted.keys()
        gone = {x for x in found if refused & {x, *self.ancestors(x)}}
        # A group that was there for a member goes with it, unless another brings it back.
        gone |= {group for x in gone for group in self.ancestors(x)}
        labels = {x: score for x, score in found.items() if x not in gone} | granted
        for label, score in list(labels.items()):
            for group in self.ancestors(label):
                if group in refused:
                    break
                if group not in labels or label in self.taught or label in granted:
                    labels[group] = max(labels.get(group, 0), found.get(group, 0), score)
        return dict(sorted(labels.items(), key=lambda item: -item[1]))


class TaxonomyCache:
    """Reads the taxonomy anew only when it has changed, in this process or in another."""

    def __init__(self, readout: Readout) -> None:
        self._readout = readout
        self._latest: tuple[str | None, Taxonomy] = None, Taxonomy(readout)

    def current(self, records: Records) -> Taxonomy:
        revision, taxonomy = self._latest
        if revision != (now := taught.revision(records)):
            taxonomy = Taxonomy(self._readout, taught.everything(records))
            self._latest = now, taxonomy
        return taxonomy
