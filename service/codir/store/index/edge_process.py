"""The child process of an `Engine`: one shard of Qdrant Edge, which answers pickled calls in turn.

It imports nothing of codir, so that it starts at once and stays small.
"""

import json
import os
import pickle
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import qdrant_edge as edge

# A filter that leaves fewer points than this in a segment is searched exactly.
FULL_SCAN_POINTS = 6_000
LOCK_WAIT_SECONDS = 120


class Shard:
    shard: edge.EdgeShard

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._sizes = Path(folder, "sizes.json")

    def load(self) -> str | None:
        """Open the shard, or say what is wrong with it."""
        if problem := self._cut_short():
            return problem
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                self.shard = edge.EdgeShard.load(self.folder)
            except BaseException as error:  # A panic in Rust is no Exception.
                # The engine of a killed service finishes its last call before it notices.
                if "WouldBlock" not in str(error):
                    return str(error)
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
            else:
                return None

    def create(self, size: int, indexes: dict[str, str], least: int, most: int) -> None:
        """`optimize` will give each graph from `least` to `most` points."""

        def kilobytes(points: int) -> int:
            return points * size * 4 // 1024

        config = edge.EdgeConfig(
            vectors=edge.EdgeVectorParams(size, edge.Distance.Dot),
            hnsw_config=edge.HnswIndexConfig(16, 100, kilobytes(FULL_SCAN_POINTS), payload_m=0),
            # Halves the time that a graph takes to build.
            quantization_config=edge.ScalarQuantizationConfig(edge.ScalarType.Int8),
            max_search_threads=1,  # The parts are searched side by side.
            optimizers=edge.EdgeOptimizersConfig(
                indexing_threshold=kilobytes(least), max_segment_size=kilobytes(most)
            ),
        )
        self.shard = edge.EdgeShard.create(self.folder, config)
        for field, kind in indexes.items():
            nested = field.partition("[]")[0] if "[]" in field else None
            params = edge.FloatIndexParams if kind == "float" else edge.KeywordIndexParams
            # Terms are many and few are asked for: mapped, they need not be read in at a start.
            memory = edge.Memory.Cached if field == "terms" else None
            schema = params(nested=nested, memory=memory)
            self.shard.update(edge.UpdateOperation.create_field_index(field, schema))
        self.shard.flush()
        self._note_sizes()

    def write(self, points: list[tuple[Any, ...]], deleted: list[Any]) -> int:
        if points:
            self.shard.update(edge.UpdateOperation.upsert_points([edge.Point(*p) for p in points]))
        if deleted:
            self.shard.update(edge.UpdateOperation.delete_points(deleted))
        return self.points()

    def flush(self) -> None:
        self.shard.flush()

    def points(self) -> int:
        return self.shard.info().points_count

    def nearest(
        self, vector: list[float], selection: dict[str, Any], limit: int, width: int
    ) -> list[tuple[Any, float]]:
        exact_scores = edge.QuantizationSearchParams(rescore=True, oversampling=2)
        request = edge.QueryRequest(
            limit,
            query=edge.Query.Nearest(vector),
            filter=_filter(selection),
            params=edge.SearchParams(hnsw_ef=width, quantization=exact_scores),
            with_payload=False,
        )
        return [(point.id, point.score) for point in self.shard.query(request)]

    def factors(self, numbers: list[Any]) -> list[tuple[Any, Any]]:
        return [(x.id, x.payload) for x in self.shard.retrieve(numbers, ["factors"], False)]

    def page(self, selection: dict[str, Any], first: int, limit: int) -> list[Any]:
        request = edge.ScrollRequest(first, limit, _filter(selection), with_payload=False)
        return [point.id for point in self.shard.scroll(request)[0]]

    def count(self, selection: dict[str, Any]) -> int:
        return self.shard.count(edge.CountRequest(exact=True, filter=_filter(selection)))

    def facet(self, key: str, selection: dict[str, Any], limit: int) -> dict[Any, int]:
        request = edge.FacetRequest(key, limit=limit, exact=True, filter=_filter(selection))
        return {hit.value: hit.count for hit in self.shard.facet(request).hits}

    def copy(self, source: str) -> None:
        shutil.copytree(source, self.folder)

    def optimize(self, niceness: int) -> None:
        """Build the graphs of a shard that is not open."""
        if sys.platform != "win32":
            os.nice(niceness)
        self.shard = edge.EdgeShard.load(self.folder)
        self.shard.optimize()
        self.close()

    def close(self) -> None:
        self.shard.flush()
        self.shard.close()
        self._note_sizes()

    def _note_sizes(self) -> None:
        """The engine reads a file that was cut short as if the rest were empty. These only grow."""
        files = Path(self.folder).glob("segments/**/*")
        grown = (
            x for x in files if x.suffix in (".dat", ".mmap", ".bin") and "journal" not in x.name
        )
        with suppress(OSError):
            sizes = {str(x.relative_to(self.folder)): x.stat().st_size for x in grown}
            self._sizes.write_text(json.dumps(sizes))

    def _cut_short(self) -> str | None:
        with suppress(FileNotFoundError, ValueError):
            for name, size in json.loads(self._sizes.read_bytes()).items():
                if (file := Path(self.folder, name)).exists() and file.stat().st_size < size:
                    return f"{file} is cut short"
        return None


def _filter(selection: dict[str, Any]) -> edge.Filter | None:
    clauses: dict[str, Any] = {
        clause: [_condition(part) for part in parts] for clause, parts in selection.items() if parts
    }
    return edge.Filter(**clauses) if clauses else None


def _condition(part: dict[str, Any]) -> Any:
    match part:
        case {"key": key, "match": {"any": [value]}}:
            return edge.FieldCondition(key, match=edge.MatchValue(value))
        case {"key": key, "match": {"any": values}}:
            return edge.FieldCondition(key, match=edge.MatchAny(values))
        case {"key": key, "range": bounds}:
            return edge.FieldCondition(key, range=edge.RangeFloat(**bounds))
        case {"nested": {"key": key, "filter": inner}}:
            return edge.NestedCondition(key, _condition(inner))
        case {"has_id": numbers}:
            return edge.HasIdCondition(set(numbers))
    return _filter(part)


def main() -> None:
    # Ctrl-C and service managers signal the whole group, and the parent still has work to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    shard = Shard(sys.argv[1])
    try:
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            failure = answer = None
            try:
                answer = getattr(shard, method)(*arguments)
            except BaseException as error:
                failure = repr(error)
            pickle.dump((failure, answer), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)  # The parent is gone. Its notes cover what is not flushed.


if __name__ == "__main__":
    main()
