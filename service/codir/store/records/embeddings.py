"""Many images' embeddings at once, without the rest of their records."""

from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Select, select

from codir.store.records.queries import Records
from codir.store.records.schema import images, shown

_PAGE = select(
    images.c.number, images.c.hash, images.c.embedding, images.c.labels, shown.c.labels
).outerjoin(shown)


class Embeddings(NamedTuple):
    numbers: np.ndarray  # (n,)
    hashes: list[str]
    values: np.ndarray  # (n, d) in float16. d is 0 if the model keeps none.
    own: list[str]  # The labels that the model gave each, as JSON.
    shown: list[str]  # Each image's labels as JSON, or "" where they are just the model's.


def after(records: Records, number: int, limit: int) -> Embeddings:
    later = _PAGE.where(images.c.number > number)
    return _read(records, later.order_by(images.c.number).limit(limit))


def sample(records: Records, limit: int) -> Embeddings:
    """In the order of their hashes, which is as good as random, and the same each time."""
    return _read(records, _PAGE.order_by(images.c.hash).limit(limit))


def _read(records: Records, statement: Select[Any]) -> Embeddings:
    rows = records.db.execute(statement).all()
    numbers, hashes, packed, own, labels = zip(*rows, strict=True) if rows else [()] * 5
    values = np.frombuffer(b"".join(filter(None, packed)), "<f2")
    shape = len(rows), len(values) // max(len(rows), 1)
    return Embeddings(
        np.array(numbers, int), [*hashes], values.reshape(shape), [*own], [x or "" for x in labels]
    )
