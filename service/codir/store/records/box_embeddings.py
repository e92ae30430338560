"""What the collection's model made of the boxes that a taught label learns from.

They spare each new fit a run of the network, and outlast a picture that is erased.
"""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import delete, select

from codir.store.records.queries import Records
from codir.store.records.schema import box_embeddings
from codir.store.records.statements import upsert

# By a picture's hash and its boxes as JSON.
BoxEmbeddings = Mapping[tuple[str, str], np.ndarray]


def of_label(records: Records, label: str) -> BoxEmbeddings:
    """Return a label's embeddings, each (d,)."""
    rows = records.db.execute(select(box_embeddings).where(box_embeddings.c.label == label))
    return {(x.hash, x.boxes): np.frombuffer(x.embedding, "<f2") for x in rows}


def save(records: Records, label: str, found: BoxEmbeddings) -> None:
    """Store a label's embeddings, in place of all that it had."""
    records.db.execute(delete(box_embeddings).where(box_embeddings.c.label == label))
    rows = [
        {"label": label, "hash": hash, "boxes": boxes, "embedding": x.astype("<f2").tobytes()}
        for (hash, boxes), x in found.items()
    ]
    upsert(records.db, box_embeddings, rows)


def clear(records: Records) -> None:
    """Delete them all, since they mean nothing to another model."""
    records.db.execute(delete(box_embeddings))
