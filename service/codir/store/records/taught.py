"""Taught labels, and the marks that they learn from."""

import json
import uuid
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import ColumnElement, delete, func, select, update

from codir.store.records import examples, trash
from codir.store.records.queries import Records
from codir.store.records.schema import marks, taught
from codir.store.records.statements import upsert

REVISION = "labels revision"


@dataclass(frozen=True, eq=False)
class Lesson:
    """What one model learned from a label's marks."""

    classifier: np.ndarray  # (d + 1,)
    centre: np.ndarray  # The label's usual look, (d,).
    implied: list[str]  # The other labels that most of its examples show.


@dataclass(frozen=True, eq=False)
class TaughtLabel:
    name: str
    parent: str | None = None
    description: str | None = None
    deleted: bool = False  # It stays until no image shows it.
    changes: int = 0
    applied: int = 0  # How many of the changes every image reflects.
    lesson: Lesson | None = None
    questions: list[int] = field(default_factory=list)  # Images nearest the cut, nearest first.

    @property
    def ready(self) -> bool:
        return self.applied == self.changes


def revision(records: Records) -> str | None:
    """Changes whenever a label or its lesson does."""
    return records.fact(REVISION)


def everything(records: Records) -> list[TaughtLabel]:
    return _select(records)


def unready(records: Records) -> list[TaughtLabel]:
    return _select(records, taught.c.applied != taught.c.changes)


def find(records: Records, name: str) -> TaughtLabel | None:
    return next(iter(_select(records, taught.c.name == name)), None)


def save(records: Records, label: TaughtLabel) -> None:
    lesson = label.lesson
    row = {name: getattr(label, name) for name in ("name", "parent", "description", "deleted")} | {
        "changes": label.changes,
        "applied": label.applied,
        "vectors": lesson and np.append(lesson.centre, lesson.classifier).astype("<f4").tobytes(),
        "implied": lesson and json.dumps(lesson.implied),
        "questions": json.dumps(label.questions),
    }
    upsert(records.db, taught, [row])
    records.set_fact(REVISION, uuid.uuid4().hex)


def touch(records: Records, names: list[str]) -> None:
    """Their marks have changed."""
    changed = update(taught).values(changes=taught.c.changes + 1)
    records.db.execute(changed.where(taught.c.name.in_(names)))


def finish(records: Records, name: str, applied: int, questions: list[int]) -> None:
    """Every image reflects that many changes. A deleted label can then go."""
    own = taught.c.name == name
    done = update(taught).values(applied=applied, questions=json.dumps(questions))
    records.db.execute(done.where(own))
    records.db.execute(delete(taught).where(own, taught.c.deleted, taught.c.changes == applied))


def drop_marks(records: Records, name: str) -> None:
    """Delete all that a label learns from: its marks, and its retired examples."""
    records.db.execute(delete(marks).where(marks.c.label == name))
    trash.drop_marks(records, name)
    examples.drop_retired(records, name)


def mark_counts(records: Records, name: str) -> tuple[int, int]:
    """How many images are marked yes, and how many no."""
    counted = select(marks.c.yes, func.count()).where(marks.c.label == name).group_by(marks.c.yes)
    counts = {row[0]: row[1] for row in records.db.execute(counted)}
    return counts.get(True, 0), counts.get(False, 0)


def _select(records: Records, *conditions: ColumnElement[bool]) -> list[TaughtLabel]:
    labels = []
    for x in records.db.execute(select(taught).where(*conditions).order_by(taught.c.name)):
        lesson = None
        if x.vectors:
            vectors = np.frombuffer(x.vectors, "<f4")
            centre, classifier = np.split(vectors, [len(vectors) // 2])
            lesson = Lesson(classifier, centre, json.loads(x.implied))
        said = x.name, x.parent, x.description, x.deleted
        labels.append(TaughtLabel(*said, x.changes, x.applied, lesson, json.loads(x.questions)))
    return labels
