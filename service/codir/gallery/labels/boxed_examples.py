"""The embeddings of the boxes that a taught label learns from."""

from collections.abc import Generator, Sequence

import numpy as np

from codir.gallery.collection import Collection
from codir.gallery.inputs import Loaded
from codir.store.records import box_embeddings, examples
from codir.store.records.examples import Example
from codir.store.records.rows import boxes_of


def embed(
    collection: Collection, label: str, positives: Sequence[Example]
) -> Generator[None, None, list[np.ndarray | None]]:
    """Return the embedding of each example's boxes, or None where the whole photo must do.

    Only new boxes take a run of the network, and it yields after each.
    """
    keys = [(x.hash, x.boxes or "") for x in positives]
    with collection.database.read() as records:
        stored = box_embeddings.of_label(records, label)
    found = {key: stored[key] for key in keys if key in stored}
    for key in keys if collection.model.description.regions else ():
        if key[1] and key not in found and (made := _embed(collection, *key)) is not None:
            found[key] = made
            yield
    if found.keys() != stored.keys():
        with collection.database.write() as records:
            collection.check_model(records)
            box_embeddings.save(records, label, found)
    return [found.get(key) for key in keys]


def _embed(collection: Collection, hash: str, boxes: str) -> np.ndarray | None:
    """Return the embedding of a picture's `boxes`, rounded as stored, unless it was erased."""
    with collection.database.read() as records:
        if (picture := examples.picture(records, hash)) is None:
            return None
    preview, turn = picture
    patches = collection.model.patches(Loaded.of(preview, collection.settings).picture().image)
    embedding = patches.embedding([box.turned(turn) for box in boxes_of(boxes)])
    return None if embedding is None else embedding.astype(np.float16)
