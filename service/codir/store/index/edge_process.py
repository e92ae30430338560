"""Qdrant Edge, Qdrant's own engine as a library, in a child process.

It holds the GIL for the length of each call, and it maps its files into memory, so that a full
disk can kill it. Neither may stop the service.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


class EdgeFailed(Exception):
    """A call failed or the process ended. Its shards must be opened again, in a new process."""


class EdgeProcess:
    """A child process that runs `edge_worker.py`, for one thread at a time."""

    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("edge_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Otherwise it maps each file twice, and the file counts twice as resident memory.
            env=os.environ | {"QDRANT_NO_MULTI_MMAP": "1"},
        )
        self._busy = False

    def call(self, shard: Path, method: str, *arguments: Any) -> Any:
        """Run a method of the `edge_worker.Shard` in the folder `shard`, and return its result."""
        self.start_call(shard, method, *arguments)
        return self._result()

    def start_call(self, shard: Path, method: str, *arguments: Any) -> None:
        """Begin a call without waiting for it. The next one waits, and raises if this failed."""
        assert self._child.stdin
        if self._busy:
            self._result()
        self._busy = True
        try:
            self._child.stdin.write(pickle.dumps((str(shard), method, arguments)))
            self._child.stdin.flush()
        except OSError:
            raise EdgeFailed("its process ended") from None

    def kill(self) -> None:
        """End the process without a flush, and wait until it is gone."""
        with suppress(OSError), self._child:
            self._child.kill()

    def _result(self) -> Any:
        """Wait for the call that was begun last, and return its result."""
        assert self._child.stdout
        try:
            failure, result = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise EdgeFailed("its process ended") from None
        self._busy = False
        if failure:
            raise EdgeFailed(failure)
        return result
