"""Qdrant Edge, Qdrant's own engine as a library, in a child process.

It holds the GIL for the length of each call, and it maps its files into memory, so that a full
disk can kill it. Neither may stop the service.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


class EdgeFailed(Exception):
    """A call failed or the process ended. All shards are closed, and must be opened again."""


class _NotOpen(EdgeFailed):
    """A shard was closed by an earlier failure. The process may since serve others again."""


class EdgeProcess:
    """The one child process, running `edge_worker.py`, that holds the shards of all collections.

    It lives while a shard is open. Whoever calls it holds its `turn`.
    """

    def __init__(self) -> None:
        self._lock, self._next_in_line = threading.Lock(), threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._shards: set[Path] = set()
        self._unanswered: Path | None = None  # The shard of the call that is under way.

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Have the process to oneself. Any error ends it, so that the next use starts from disk."""
        with self._next_in_line:  # Or a thread that asks in a loop could starve the others.
            self._lock.acquire()
        try:
            yield
        except _NotOpen:
            raise
        except BaseException:  # After Ctrl-C, the answer on its way would reach the next caller.
            self._kill()
            raise
        finally:
            self._lock.release()

    def holds(self, shard: Path) -> bool:
        """Return whether a shard is open. This needs no turn."""
        return shard in self._shards

    def open(self, shard: Path, method: str, *arguments: Any) -> Any:
        """Open a shard by its method `load` or `create`, and return what that returns."""
        self._child = self._child or subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("edge_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Otherwise it maps each file twice, and the file counts twice as resident memory.
            env=os.environ | {"QDRANT_NO_MULTI_MMAP": "1"},
        )
        self._shards.add(shard)
        return self.call(shard, method, *arguments)

    def call(self, shard: Path, method: str, *arguments: Any) -> Any:
        """Run a method of the `edge_worker.Shard` in the folder `shard`, and return its result."""
        self.start_call(shard, method, *arguments)
        return self._result(shard)

    def start_call(self, shard: Path, method: str, *arguments: Any) -> None:
        """Begin a call without waiting for it. The next one waits, and raises if this failed."""
        if not self.holds(shard):
            raise _NotOpen("its process ended")
        assert self._child and self._child.stdin
        if self._unanswered:
            self._result(shard)
        self._unanswered = shard
        try:
            self._child.stdin.write(pickle.dumps((str(shard), method, arguments)))
            self._child.stdin.flush()
        except OSError:
            raise EdgeFailed("its process ended") from None

    def discard(self, shard: Path) -> None:
        """Let go of a shard, if it is open. What was not flushed may be lost."""
        if self._shards == {shard}:
            self._kill()
        elif self.holds(shard):
            self.call(shard, "discard")
            self._shards.remove(shard)

    def _kill(self) -> None:
        """End the process without a flush, and wait until it is gone."""
        child, self._child, self._unanswered = self._child, None, None
        self._shards.clear()
        if child:
            with suppress(OSError), child:
                child.kill()

    def _result(self, shard: Path) -> Any:
        """Wait for the call that was begun last, and return its result to the user of `shard`."""
        assert self._child and self._child.stdout
        try:
            failure, result = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise EdgeFailed("its process ended") from None
        if failure:  # Its text is for the collection that it is about.
            raise EdgeFailed(failure if self._unanswered == shard else "its process ended")
        self._unanswered = None
        return result
