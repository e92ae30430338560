"""The index on a Qdrant server or cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from json import JSONDecodeError
from typing import Any
from urllib.parse import urlsplit

import httpx
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from codir.errors import InvalidInput, Unavailable
from codir.settings import Settings
from codir.store.breaker import CircuitBreaker
from codir.store.index.filters import Filter, without
from codir.store.index.interface import (
    MAX_LABELS,
    PAYLOAD_INDEXES,
    PAYLOAD_VERSION,
    SEARCH_WIDTH,
    Match,
    Point,
)
from codir.store.index.transport import Transport

TIMEOUT_SECONDS = 20
# With the largest metadata allowed, this many points still fit the server's 32 MiB a request.
POINTS_PER_REQUEST = 16
# Images are numbered from 1. This point has no vector, so no search finds it.
_REVISION_POINT = 0
_INDEX_PARAMS: dict[str, Callable[..., Any]] = {
    "keyword": models.KeywordIndexParams,
    "float": models.FloatIndexParams,
    "text": partial(
        models.TextIndexParams, tokenizer=models.TokenizerType.WHITESPACE, lowercase=False
    ),
}


class ServerIndex:
    """An `Index` in one Qdrant collection, where every write is durable at once."""

    seen = 0

    def __init__(self, settings: Settings, collection_id: str) -> None:
        url, key = settings.qdrant_url or "", settings.qdrant_api_key
        self._name = f"codir-{collection_id}"
        self._settings, self._breaker = settings, CircuitBreaker()
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
                raise ValueError(url)
            self._client = QdrantClient(
                url=url,
                api_key=key.get_secret_value() if key else None,
                timeout=TIMEOUT_SECONDS,
                transport=Transport(httpx.URL(url)),
                check_compatibility=False,  # It runs once, and warns when the server is not up yet.
            )
        except (ValueError, httpx.InvalidURL):
            raise InvalidInput(
                "CODIR_QDRANT_URL must look like http://qdrant:6333. "
                "A key goes in CODIR_QDRANT_API_KEY."
            ) from None
        self.place = f"{url.rstrip('/')}/collections/{self._name} (payload {PAYLOAD_VERSION})"

    def exists(self) -> bool:
        with self._request():
            return self._client.collection_exists(self._name)

    def reset(self, vector_size: int) -> None:
        copies = self._settings.qdrant_replication
        with self._request():
            self._client.delete_collection(self._name)
            self._client.create_collection(
                self._name,
                vectors_config=models.VectorParams(size=vector_size, distance=models.Distance.DOT),
                shard_number=self._settings.qdrant_shards,
                replication_factor=copies,
                # Half of the copies have each write before it leaves the outbox. One of two is
                # enough, since two are kept in order to go on while one is down.
                write_consistency_factor=(copies + 1) // 2,
            )
            for field, kind, nested in PAYLOAD_INDEXES:
                # A server from before `nested` ignores it, as it does any unknown parameter.
                schema = _INDEX_PARAMS[kind](type=kind, nested=nested)
                self._client.create_payload_index(self._name, field, schema, wait=True)

    def drop(self) -> None:
        """Remove the index from the server, if it is there."""
        with self._request():
            self._client.delete_collection(self._name)

    def revision(self) -> int:
        with self._request():
            found = self._client.retrieve(self._name, [_REVISION_POINT])
        return (found[0].payload or {})["revision"] if found else 0

    def write(
        self,
        points: Sequence[Point],
        deleted: Sequence[int],
        last_entry: int = 0,
        revision: int = 0,
    ) -> bool:
        structs = [
            models.PointStruct(id=id, vector=x.tolist(), payload=data) for id, x, data in points
        ]
        last = models.PointStruct(id=_REVISION_POINT, vector={}, payload={"revision": revision})
        structs.append(last)
        with self._request():
            for start in range(0, len(structs), POINTS_PER_REQUEST):
                batch = structs[start : start + POINTS_PER_REQUEST]
                self._client.upsert(self._name, batch, wait=True)
            if deleted:
                self._client.delete(self._name, models.PointIdsList(points=[*deleted]), wait=True)
        return True

    def nearest(
        self, vector: list[float], selection: Filter, limit: int, *, width: int = SEARCH_WIDTH
    ) -> list[Match]:
        with self._request():
            found = self._client.query_points(
                self._name,
                query=vector,
                query_filter=models.Filter(**selection),
                search_params=models.SearchParams(hnsw_ef=width),
                limit=limit,
                with_payload=False,
            )
        return [Match(int(point.id), point.score) for point in found.points]

    def page(self, selection: Filter, first: int, limit: int) -> list[int]:
        with self._request():
            points, _ = self._client.scroll(
                self._name, _images(selection), limit, offset=first, with_payload=False
            )
        return [int(point.id) for point in points]

    def count(self, selection: Filter) -> int:
        with self._request():
            return self._client.count(self._name, _images(selection), exact=True).count

    def label_counts(self, selection: Filter) -> dict[str, int]:
        within = models.Filter(**selection)
        with self._request():
            found = self._client.facet(self._name, "labels", within, MAX_LABELS, exact=True)
        return {str(hit.value): hit.count for hit in found.hits}

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _request(self) -> Iterator[None]:
        """Guard calls to the server: fail at once while it is down, and explain any failure."""
        with self._breaker.guarding(), self._errors_as_unavailable():
            yield

    @contextmanager
    def _errors_as_unavailable(self) -> Iterator[None]:
        try:
            yield
        except UnexpectedResponse as error:
            if error.status_code in (401, 403):
                raise Unavailable("Qdrant refused the key. Check CODIR_QDRANT_API_KEY.") from error
            answer = error.content[:300].decode(errors="replace")
            raise Unavailable(f"Qdrant answered {error.status_code}: {answer}") from error
        except (ApiException, QdrantException, JSONDecodeError) as error:
            raise Unavailable(
                f"Qdrant does not answer at {self._settings.qdrant_url} ({error}). "
                "No image is lost: try again when it is back."
            ) from error


def _images(selection: Filter) -> models.Filter:
    """Return `selection` for the client, without the point that holds the revision."""
    return models.Filter(**without(selection, [_REVISION_POINT]))
