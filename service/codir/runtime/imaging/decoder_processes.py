"""Decoding small JPEGs in child processes, for a network that is faster than threads can feed it.

Pillow holds the GIL for about a quarter of a small photo's time. It lets go for nearly all of a
large one's, so threads serve those, and the one lock on large pictures still bounds the memory.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

from codir.errors import InvalidInput
from codir.runtime.imaging import containers
from codir.runtime.imaging.decoded import Decoded
from codir.runtime.imaging.decoding import decode
from codir.runtime.imaging.metadata import reading

log = logging.getLogger(__name__)

IDLE_SECONDS = 20
_MAX_CHILDREN = 16  # More would outrun the parent, and use up the 64 MB of pipes that a user gets.
_MAX_BYTES = 2**20
_MAX_PIXELS = 6_000_000


class SmallJpeg(NamedTuple):
    """A file for a child to decode."""

    data: bytes
    max_pixels: int
    turn: int


def is_small_jpeg(data: object) -> bool:
    return isinstance(data, bytes) and len(data) <= _MAX_BYTES and data.startswith(containers.JPEG)


class DecoderProcesses:
    """Up to `count` children, which start when they are needed and end when none has been."""

    def __init__(self, count: int) -> None:
        self._slots, self._lock = threading.Semaphore(min(count, _MAX_CHILDREN)), threading.Lock()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._timer: threading.Timer | None = None

    def decode(self, files: Sequence[SmallJpeg], side: int, to_store: bool) -> list[Decoded | None]:
        """Return each file resized to `side`, and with `to_store` its preview and metadata too.

        None stands for a file that the caller must decode itself: it is damaged, it has many
        pixels, or the child has failed.
        """
        with self._slots:
            child = None
            try:
                child = self._take()
                assert child.stdin and child.stdout
                pickle.dump(([*map(tuple, files)], side, to_store), child.stdin)
                child.stdin.flush()
                decoded = pickle.load(child.stdout)
            except Exception as error:  # Half an answer can make `pickle` raise anything.
                log.warning("A decoding process failed, so its files are decoded here: %r", error)
                if child:
                    _end(child)
                return [None] * len(files)
            self._put_back(child)
            return decoded

    def end_idle(self) -> None:
        """End the children that have no work."""
        with self._lock:
            idle, self._idle = self._idle, []
            if self._timer:
                self._timer.cancel()
        for child in idle:
            _end(child)

    def _take(self) -> subprocess.Popen[bytes]:
        """Return an idle child, or a new one."""
        with self._lock:
            if self._idle:
                return self._idle.pop()
        # Not through `multiprocessing`, whose children would run the caller's script again.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=2**20,  # Each time that the pipe is full, the reader must wait for the GIL.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        )

    def _put_back(self, child: subprocess.Popen[bytes]) -> None:
        """Keep a child for the next files, and count the idle time afresh."""
        with self._lock:
            self._idle.append(child)
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(IDLE_SECONDS, self.end_idle)
            self._timer.daemon = True
            self._timer.start()


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


def _decoded(file: SmallJpeg, side: int, to_store: bool) -> Decoded | None:
    try:
        picture = decode(file.data, "", min(file.max_pixels, _MAX_PIXELS), side).turned(file.turn)
    except InvalidInput:
        return None
    decoded = Decoded.of(picture, side)
    return decoded.to_store(picture, reading.of_photo(BytesIO(file.data))) if to_store else decoded


def main() -> None:
    """Answer each list of files on standard input, until the parent is gone."""
    # Ctrl-C and service managers signal the whole group, and the parent still has work to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    try:
        while True:
            files, side, to_store = pickle.load(sys.stdin.buffer)
            decoded = [_decoded(SmallJpeg(*file), side, to_store) for file in files]
            answers.write(pickle.dumps(decoded, pickle.HIGHEST_PROTOCOL))
            answers.flush()
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)


if __name__ == "__main__":
    main()
