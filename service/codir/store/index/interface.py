"""What the collection needs of Qdrant. `embedded` and `server` each provide it."""

import base64
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from codir.store import metadata
from codir.store.index.filters import Filter
from codir.store.records.record import Record

PAYLOAD_INDEXES = {
    "labels": "keyword",
    "terms": "keyword",
    "ranges[].scale": "keyword",
    "ranges[].value": "float",
}
SEARCH_WIDTH = 1024  # Candidates kept while walking a graph.
MOST_LABELS = 10_000


class Point(NamedTuple):
    number: int
    vector: list[float]
    payload: dict[str, Any]

    @classmethod
    def of(cls, record: Record) -> "Point":
        analysis = record.content.analysis
        factors = {"factors": base64.b64encode(analysis.factors).decode()}
        return cls(record.number, analysis.vector.tolist(), filtered_by(record) | factors)


def filtered_by(record: Record) -> dict[str, Any]:
    """The part of a point's payload that filters look at."""
    values = record.filterable
    return {
        "labels": list(record.labels),
        "terms": metadata.terms(values),
        "ranges": [{"scale": scale, "value": at} for scale, at in metadata.ranges(values)],
    }


class Match(NamedTuple):
    number: int
    score: float
    factors: bytes  # Empty unless asked for.

    @classmethod
    def of(cls, number: Any, score: float, payload: dict[str, Any] | None) -> "Match":
        return cls(number, score, base64.b64decode(payload["factors"]) if payload else b"")


class Index(Protocol):
    """Points by number. Every method raises Unavailable when Qdrant cannot do it."""

    place: str
    """Where the points are. When it changes, the index is rebuilt."""

    seen: int
    """The last note whose change is visible and not yet durable, or 0."""

    def exists(self) -> bool:
        """Whether there is an index to use. Cheap enough to ask before every write."""

    def reset(self, vector_size: int) -> None:
        """Start again with no points."""

    def revision(self) -> int:
        """That of the last write that became durable, or 0."""

    def write(
        self, points: Sequence[Point], deleted: Sequence[int], note: int = 0, revision: int = 0
    ) -> bool:
        """Upsert and delete, for the notes up to `note`. True if all is durable, as `revision`."""

    def nearest(
        self,
        vector: list[float],
        selection: Filter,
        limit: int,
        factors: bool = False,
        width: int = SEARCH_WIDTH,
    ) -> list[Match]:
        """The points with the largest dot product, best first."""

    def page(self, selection: Filter, first: int, limit: int) -> list[int]:
        """Numbers from `first` on, rising."""

    def count(self, selection: Filter) -> int: ...

    def label_counts(self, selection: Filter) -> dict[str, int]:
        """How many of the selected points have each label."""

    def close(self) -> None: ...
