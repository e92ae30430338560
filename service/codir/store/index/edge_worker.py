"""The program of an `EdgeProcess`: shards of Qdrant Edge, which answer pickled calls in turn.

It imports nothing of codir, so that it starts at once and stays small.
"""

import ctypes
import json
import os
import pickle
import signal
import sys
import time
from array import array
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import qdrant_edge as edge

EXACT_BELOW = 50_000  # A shard of fewer points is scanned without its 2-bit vectors.
# How many of the best by their 2-bit vectors are scored again, beyond twice the hits wanted.
EXTRA_CANDIDATES = 2000
LOCK_WAIT_SECONDS = 120
_MADV_PAGEOUT = 21
_INDEX_PARAMS: dict[str, Callable[..., Any]] = {
    "keyword": edge.KeywordIndexParams,
    "float": edge.FloatIndexParams,
    "text": partial(edge.TextIndexParams, tokenizer=edge.TokenizerType.Whitespace, lowercase=False),
}

Filter = dict[str, Any]
Hit = tuple[Any, float]  # A point's id and score.


class Shard:
    """One collection's points. Searches scan them all, so there is no graph to build."""

    _edge: edge.EdgeShard

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._sizes_file = Path(folder, "sizes.json")
        self._size: int | None = None  # The number of points, if counted since the last write.

    def load(self) -> str | None:
        """Open the shard. Return what is wrong with it, or None."""
        if problem := self._find_truncated_file():
            return problem
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                self._edge = edge.EdgeShard.load(self._folder)
            except BaseException as error:  # A panic in Rust is no Exception.
                # The worker of a killed service holds the lock until its last call is done.
                if "WouldBlock" not in str(error):
                    return str(error)
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
            else:
                if self.size() < EXACT_BELOW:
                    _release_pages(self._folder)
                return None

    def create(self, vector_size: int, indexes: list[tuple[str, str, str | None]]) -> None:
        """Make an empty shard, with payload indexes given as (field, type, nested array)."""
        config = edge.EdgeConfig(
            # As large as float16, with a seventh of its error and none of its overflow.
            vectors=edge.EdgeVectorParams(
                vector_size, edge.Distance.Dot, datatype=edge.VectorStorageDatatype.Turbo16
            ),
            # Unlike Qdrant's other quantisers, this one is applied as each point is written.
            quantization_config=edge.TurboQuantQuantizationConfig(
                bits=edge.TurboQuantBitSize.Bits2
            ),
            max_search_threads=1,  # A thread takes a segment, and there is one.
        )
        self._edge = edge.EdgeShard.create(self._folder, config)
        for field, kind, nested in indexes:
            params = _INDEX_PARAMS[kind](nested=nested)
            self._edge.update(edge.UpdateOperation.create_field_index(field, params))
        self._edge.flush()
        self._save_file_sizes()

    def write(self, points: list[tuple[int, bytes, Any]], deleted: list[Any]) -> None:
        """Upsert points, given as (id, float32 vector, payload), and delete others by id."""
        self._size = None
        if points:
            made = [edge.Point(id, array("f", x).tolist(), payload) for id, x, payload in points]
            self._edge.update(edge.UpdateOperation.upsert_points(made))
        if deleted:
            self._edge.update(edge.UpdateOperation.delete_points(deleted))

    def flush(self) -> None:
        self._edge.flush()

    def size(self) -> int:
        """Return the number of points."""
        if self._size is None:
            self._size = self._edge.info().points_count
        return self._size

    def nearest(self, vector: list[float], selection: Filter, limit: int) -> list[Hit]:
        """Return the `limit` selected points with the largest dot product, best first."""
        if self.size() < EXACT_BELOW:
            return self._scan(vector, selection, limit, edge.QuantizationSearchParams(ignore=True))
        candidates = 2 * limit + EXTRA_CANDIDATES
        if selection.get("must_not") and not selection.get("must"):
            # This filter would be tested on every point, which takes longer than the scan. So
            # scan for more without it, and use those that pass if there are enough of them.
            rescored = edge.QuantizationSearchParams(rescore=True, oversampling=1)
            hits = self._scan(vector, {}, 2 * candidates, rescored)
            among = {"must": [{"has_id": [id for id, _ in hits]}]}
            passed = set(self.page(selection | among, 0, len(hits)))
            if len(passed) >= candidates // 2:
                return [hit for hit in hits if hit[0] in passed][:limit]
        rescored = edge.QuantizationSearchParams(rescore=True, oversampling=candidates / limit)
        return self._scan(vector, selection, limit, rescored)

    def page(self, selection: Filter, first: int, limit: int) -> list[Any]:
        """Return the ids of the selected points, rising from `first`."""
        request = edge.ScrollRequest(first, limit, _filter(selection), with_payload=False)
        return [point.id for point in self._edge.scroll(request)[0]]

    def count(self, selection: Filter) -> int:
        return self._edge.count(edge.CountRequest(exact=True, filter=_filter(selection)))

    def facet(self, key: str, selection: Filter, limit: int) -> dict[Any, int]:
        """Return how many of the selected points have each value under `key`."""
        request = edge.FacetRequest(key, limit=limit, exact=True, filter=_filter(selection))
        return {hit.value: hit.count for hit in self._edge.facet(request).hits}

    def close(self) -> None:
        self._edge.flush()
        self._edge.close()
        self._save_file_sizes()

    def _scan(
        self,
        vector: list[float],
        selection: Filter,
        limit: int,
        quantization: edge.QuantizationSearchParams,
    ) -> list[Hit]:
        """Score every selected point, and return the best."""
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(vector),
            filter=_filter(selection),
            params=edge.SearchParams(quantization=quantization),
            with_payload=False,
        )
        return [(point.id, point.score) for point in self._edge.query(request)]

    def _save_file_sizes(self) -> None:
        """Record the sizes of the files that only grow, for `_find_truncated_file`."""
        files = Path(self._folder).glob("segments/**/*")
        growing = (
            x for x in files if x.suffix in (".dat", ".mmap", ".bin") and "journal" not in x.name
        )
        with suppress(OSError):
            sizes = {str(x.relative_to(self._folder)): x.stat().st_size for x in growing}
            self._sizes_file.write_text(json.dumps(sizes))

    def _find_truncated_file(self) -> str | None:
        """Name a file that has shrunk, which Edge would read as if the rest were empty."""
        with suppress(FileNotFoundError, ValueError):
            for name, size in json.loads(self._sizes_file.read_bytes()).items():
                if (file := Path(self._folder, name)).exists() and file.stat().st_size < size:
                    return f"{file} is cut short"
        return None


def _release_pages(folder: str) -> None:
    """Give back the memory of the mapped files in a folder. A page that is needed is read again.

    Edge reads its preallocated files whole as it loads them, which is 135 MB of zeros for even the
    smallest shard, and has no setting that stops all of it. Only Linux can be asked to drop them.
    """
    if sys.platform != "linux":
        return
    madvise, inside = ctypes.CDLL(None).madvise, os.fsencode(os.path.realpath(folder))
    for mapping in Path("/proc/self/maps").read_bytes().splitlines():
        if inside in mapping:
            start, end = (int(address, 16) for address in mapping.split()[0].split(b"-"))
            madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _MADV_PAGEOUT)


def _filter(selection: Filter) -> edge.Filter | None:
    """Turn a filter in Qdrant's JSON into Edge's object, or None if it selects everything."""
    clauses: dict[str, Any] = {
        clause: [_condition(part) for part in parts] for clause, parts in selection.items() if parts
    }
    return edge.Filter(**clauses) if clauses else None


def _condition(part: Filter) -> Any:
    """Turn one condition in Qdrant's JSON into Edge's object."""
    match part:
        case {"key": key, "match": {"any": [value]}}:
            return edge.FieldCondition(key, match=edge.MatchValue(value))
        case {"key": key, "match": {"any": values}}:
            return edge.FieldCondition(key, match=edge.MatchAny(values))
        case {"key": key, "match": {"text_any": text}}:
            return edge.FieldCondition(key, match=edge.MatchTextAny(text))
        case {"key": key, "range": bounds}:
            return edge.FieldCondition(key, range=edge.RangeFloat(**bounds))
        case {"nested": {"key": key, "filter": inner}}:
            return edge.NestedCondition(key, _condition(inner))
        case {"has_id": numbers}:
            return edge.HasIdCondition(set(numbers))
    return _filter(part)


def main() -> None:
    """Answer each call on standard input with (failure, result), until the parent is gone."""
    # Ctrl-C and service managers signal the whole group, and the parent still has work to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    shards: dict[str, Shard] = {}
    try:
        while True:
            folder, method, arguments = pickle.load(sys.stdin.buffer)
            failure = result = None
            try:
                if method == "discard":
                    del shards[folder]
                else:
                    shards[folder] = shards.get(folder) or Shard(folder)
                    result = getattr(shards[folder], method)(*arguments)
            except BaseException as error:
                failure = repr(error)
            pickle.dump((failure, result), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)  # The parent's outbox covers what is not flushed.


if __name__ == "__main__":
    main()
