"""Taught labels, and the marks that they learn from."""

import json
import uuid
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import ColumnElement, delete, func, select, update

from codir.store.records import box_embeddings, examples, trash
from codir.store.records.queries import Records
from codir.store.records.schema import marks, taught
from codir.store.records.statements import upsert

REVISION = "labels revision"


@dataclass(frozen=True, eq=False)
class LinearProbe:
    """What one model learned from a label's marks."""

    classifier: np.ndarray  # (d + 1,)
    centroid: np.ndarray  # The unit mean of its examples' centred embeddings, (d,).
    implied: list[str]  # The other labels that most of its examples show.


@dataclass(frozen=True, eq=False)
class TaughtLabel:
    """A label of the user's own. `changes` counts the edits to its marks and its definition."""

    name: str
    parent: str | None = None
    description: str | None = None
    deleted: bool = False  # It stays until no image shows it.
    changes: int = 0
    applied: int = 0  # How many of the changes every image reflects.
    probe: LinearProbe | None = None
    # The images nearest the decision boundary, nearest first.
    review_queue: list[int] = field(default_factory=list)

    @property
    def ready(self) -> bool:
        """Whether every image reflects all its changes."""
        return self.applied == self.changes


def revision(records: Records) -> str | None:
    """Return a token that changes whenever a label or its probe does."""
    return records.fact(REVISION)


def everything(records: Records) -> list[TaughtLabel]:
    """Return all taught labels by name, with those that are still being deleted."""
    return _select(records)


def unready(records: Records) -> list[TaughtLabel]:
    """Return the labels with changes that some image does not reflect yet."""
    return _select(records, taught.c.applied != taught.c.changes)


def find(records: Records, name: str) -> TaughtLabel | None:
    """Return the label of exactly this name, if there is one."""
    return next(iter(_select(records, taught.c.name == name)), None)


def save(records: Records, label: TaughtLabel) -> None:
    """Store a label, and start a new revision."""
    probe = label.probe
    row = {name: getattr(label, name) for name in ("name", "parent", "description", "deleted")} | {
        "changes": label.changes,
        "applied": label.applied,
        "vectors": probe and np.append(probe.centroid, probe.classifier).astype("<f4").tobytes(),
        "implied": probe and json.dumps(probe.implied),
        "questions": json.dumps(label.review_queue),
    }
    upsert(records.db, taught, [row])
    records.set_fact(REVISION, uuid.uuid4().hex)


def touch(records: Records, names: list[str]) -> None:
    """Count a change to each of these labels, so that they are fitted again."""
    changed = update(taught).values(changes=taught.c.changes + 1)
    records.db.execute(changed.where(taught.c.name.in_(names)))


def finish(records: Records, name: str, applied: int, review_queue: list[int]) -> None:
    """Record that every image reflects `applied` changes. Remove a deleted label that is done."""
    own = taught.c.name == name
    done = update(taught).values(applied=applied, questions=json.dumps(review_queue))
    records.db.execute(done.where(own))
    records.db.execute(delete(taught).where(own, taught.c.deleted, taught.c.changes == applied))


def drop_marks(records: Records, name: str) -> None:
    """Delete all that a label learns from: its marks, and its retired examples."""
    records.db.execute(delete(marks).where(marks.c.label == name))
    trash.drop_marks(records, name)
    examples.drop_retired(records, name)
    box_embeddings.save(records, name, {})


def mark_counts(records: Records, name: str) -> tuple[int, int]:
    """Return how many images are marked yes, and how many no."""
    counted = select(marks.c.yes, func.count()).where(marks.c.label == name).group_by(marks.c.yes)
    counts = {row[0]: row[1] for row in records.db.execute(counted)}
    return counts.get(True, 0), counts.get(False, 0)


def has_boxes(records: Records, name: str) -> bool:
    """Return whether any of a label's marks has a box."""
    boxed = select(marks.c.number).where(marks.c.label == name, marks.c.boxes.is_not(None))
    return records.db.scalar(boxed.limit(1)) is not None


def marked(records: Records, names: list[str], yes: bool) -> list[int]:
    """Return the images that are marked `yes`, or else no, for any of these labels."""
    found = select(marks.c.number).where(marks.c.label.in_(names), marks.c.yes == yes)
    return list(records.db.scalars(found)) if names else []


def _select(records: Records, *conditions: ColumnElement[bool]) -> list[TaughtLabel]:
    """Return the labels that meet the conditions, by name."""
    labels = []
    for x in records.db.execute(select(taught).where(*conditions).order_by(taught.c.name)):
        probe = None
        if x.vectors:
            vectors = np.frombuffer(x.vectors, "<f4")
            centroid, classifier = np.split(vectors, [len(vectors) // 2])
            probe = LinearProbe(classifier, centroid, json.loads(x.implied))
        definition = x.name, x.parent, x.description, x.deleted
        labels.append(
            TaughtLabel(*definition, x.changes, x.applied, probe, json.loads(x.questions))
        )
    return labels
