"""Qdrant Edge, Qdrant's own engine as a library, in a child process.

It holds the GIL, for many seconds when it builds a graph, and it maps its files into memory, so
that a full disk can kill it. Neither may stop the service.
"""

import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


class EngineFailed(Exception):
    """The engine is of no further use."""


class Engine:
    """Calls the methods of `edge_process.Shard`. One thread at a time, but any may `kill` it."""

    def __init__(self, folder: Path) -> None:
        script = Path(__file__).with_name("edge_process.py")
        command = [sys.executable, "-P", str(script), str(folder)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def call(self, method: str, *arguments: Any) -> Any:
        self.ask(method, *arguments)
        return self.answer()

    def ask(self, method: str, *arguments: Any) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `answer` tells.
            self._process.stdin.write(pickle.dumps((method, arguments)))
            self._process.stdin.flush()

    def answer(self) -> Any:
        assert self._process.stdout
        try:
            failure, answer = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise EngineFailed("its process ended") from None
        if failure:
            self.kill()
            raise EngineFailed(failure)
        return answer

    def kill(self) -> None:
        self._process.kill()

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self.kill()
