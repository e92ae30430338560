"""The index in Qdrant Edge, Qdrant's own engine as a library.

The engine runs in a child process. It holds the GIL, for many seconds when it builds a graph, and
it maps its files into memory, so that a full disk can kill it. Neither may stop the service.
"""

import logging
import pickle
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from codir.errors import Unavailable
from codir.files import replacing
from codir.store.index.filters import Filter
from codir.store.index.interface import MOST_LABELS, PAYLOAD_INDEXES, SEARCH_WIDTH, Match, Point

log = logging.getLogger(__name__)

# A flush waits for the disk dozens of times. Until the next one the notes stay, and a start
# replays them.
FLUSH_EVERY = 256


class EmbeddedIndex:
    def __init__(self, folder: Path) -> None:
        # The engine promises no format, so another version of it gets a new index.
        self.place = f"qdrant-edge {version('qdrant-edge-py')}"
        self._folder = folder
        self._revision = folder / "revision"
        self._turn = threading.RLock()
        self._engine: subprocess.Popen[bytes] | None = None
        self._loaded = False
        self.seen = self._unflushed = 0

    def exists(self) -> bool:
        if self._loaded:
            return True
        with self._turn:
            if not self._loaded and self._folder.is_dir():
                if problem := self._call("load"):
                    log.warning("The index cannot be opened: %s", problem)
                self._loaded = not problem
            return self._loaded

    def reset(self, vector_size: int) -> None:
        with self._turn:
            self._stop()
            shutil.rmtree(self._folder, ignore_errors=True)
            self._call("create", vector_size, PAYLOAD_INDEXES)
            self._loaded = True

    def revision(self) -> int:
        with suppress(FileNotFoundError, ValueError):
            return int(self._revision.read_bytes())
        return 0

    def write(
        self, points: Sequence[Point], deleted: Sequence[int], note: int = 0, revision: int = 0
    ) -> bool:
        with self._turn:
            self._unflushed += len(points) + len(deleted)
            flush = self._unflushed >= FLUSH_EVERY
            self._call("write", [tuple(point) for point in points], list(deleted), flush)
            flush = flush and self._keep(revision)
            self.seen, self._unflushed = (0, 0) if flush else (note, self._unflushed)
            return flush

    def nearest(
        self,
        vector: list[float],
        selection: Filter,
        limit: int,
        factors: bool = False,
        width: int = SEARCH_WIDTH,
    ) -> list[Match]:
        rows = self._call("nearest", vector, selection, limit, factors, width)
        return [Match.of(*row) for row in rows]

    def page(self, selection: Filter, first: int, limit: int) -> list[int]:
        return self._call("page", selection, first, limit)

    def count(self, selection: Filter) -> int:
        return self._call("count", selection)

    def label_counts(self, selection: Filter) -> dict[str, int]:
        return self._call("facet", "labels", selection, MOST_LABELS)

    def close(self) -> None:
        if self._loaded:
            with suppress(Unavailable):
                self._call("close")
        with self._turn:
            self._stop()

    def _keep(self, revision: int) -> bool:
        """False on a full disk, and then the notes stay."""
        with suppress(OSError):
            with replacing(self._revision) as draft:
                draft.write_text(str(revision))
            return True
        return False

    def _call(self, method: str, *arguments: Any) -> Any:
        with self._turn:
            try:
                engine = self._engine = self._engine or self._start()
                assert engine.stdin and engine.stdout
                pickle.dump((method, arguments), engine.stdin)
                engine.stdin.flush()
                failure, answer = pickle.load(engine.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                failure = "its process ended"
            except BaseException:
                self._stop()  # After Ctrl-C, the answer on its way would reach the next caller.
                raise
            if failure:
                self._stop()  # Whatever state it is in, the next call starts from the disk.
                raise Unavailable(
                    f"The search index failed: {failure}. No image is lost. "
                    f"Check the free space in {self._folder.parent} and try again. "
                    "If it keeps failing, `codir reindex` rebuilds it."
                )
            return answer

    def _start(self) -> subprocess.Popen[bytes]:
        script = Path(__file__).with_name("edge_process.py")
        command = [sys.executable, "-P", str(script), str(self._folder)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def _stop(self) -> None:
        engine, self._engine, self._loaded = self._engine, None, False
        self.seen = self._unflushed = 0
        if engine:
            with suppress(OSError), engine:
                engine.kill()
