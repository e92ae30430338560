"""Comparing each new image with the few that look most like it."""

from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image

from codir.gallery import stored_images
from codir.method.copies import are_copies
from codir.runtime.readout.readout import Readout
from codir.store.collection import Collection
from codir.store.index import filters
from codir.store.records import duplicates
from codir.store.records.record import Record

CANDIDATES = 8
LEAST_COSINE = 0.7
# A copy lies next to its original, and a narrow walk of the index's graph finds it.
_SEARCH_WIDTH = 64
_BATCH = 64


class CopyFinder:
    def __init__(self, collection: Collection, readout: Readout) -> None:
        self._collection, self._database, self._readout = collection, collection.database, readout

    def steps(self) -> Iterator[None]:
        """Until every image has been compared."""
        while True:
            with self._database.read() as records:
                waiting = duplicates.waiting(records, _BATCH)
            if not waiting:
                return
            found = []
            for record in waiting:
                found.append([record, *self._copies(record)])
                yield
            with self._database.write() as records:
                now = records.by_numbers({x.number for group in found for x in group})
                for group in found:
                    # Not those that were deleted or given another picture meanwhile.
                    same = [x for x in group if _same_picture(x, now.get(x.number))]
                    if same[:1] == group[:1]:
                        duplicates.settle(records, group[0].number, [x.number for x in same[1:]])

    def _copies(self, record: Record) -> list[Record]:
        look = self._look(record)
        vector = self._readout.look_query(look).tolist()
        index = self._collection.index()
        nearest = index.nearest(vector, filters.EVERYTHING, CANDIDATES + 1, width=_SEARCH_WIDTH)
        with self._database.read() as records:
            found = records.by_numbers(match.number for match in nearest)
            found.pop(record.number, None)
            alike = [x for x in found.values() if self._look(x) @ look > LEAST_COSINE]
            if not alike or not records.by_numbers([record.number]):
                return []
            own, previews = records.preview(record), [records.preview(x) for x in alike]
        return [
            x
            for x, preview in zip(alike, previews, strict=True)
            if _compare(*sorted([own, preview]))
        ]

    def _look(self, record: Record) -> np.ndarray:
        embedding = stored_images.embedding(record)
        assert embedding is not None
        return self._readout.look(embedding)


def _same_picture(then: Record, now: Record | None) -> bool:
    return now is not None and now.content.hash == then.content.hash


@lru_cache(maxsize=64)  # A pair comes up twice, mostly soon after each other.
def _compare(one: bytes, other: bytes) -> bool:
    return one == other or are_copies(*(np.asarray(Image.open(BytesIO(x))) for x in (one, other)))
