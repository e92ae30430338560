"""Exchanging the model of a gallery that is in use."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from codir.gallery.indexing.indexer import Indexer
from codir.gallery.moving.gate import Gate
from codir.gallery.parts import Parts
from codir.runtime.model import Model

_DRAIN_SECONDS = 5


@dataclass(frozen=True)
class Host:
    """What a move needs of its gallery."""

    gate: Gate
    indexer: Indexer
    parts: Parts
    exchanging: threading.Lock = field(default_factory=threading.Lock)

    @contextmanager
    def quiet(self) -> Iterator[bool]:
        """No scan or request uses the model meanwhile. Gives False if some still do."""
        with self.indexer.idle(seconds=1) as idle:
            if not idle:
                yield False
                return
            with self.gate.shut(_DRAIN_SECONDS) as empty:
                yield empty

    def exchange(self, model: Model, change_over: Callable[[], object] = lambda: None) -> None:
        """Only while `quiet`. If `change_over` fails, the old model stays."""
        self.parts.close()
        with self.exchanging:
            try:
                change_over()
            except BaseException:
                self.parts.use(self.parts.model)
                raise
            self.parts.use(model)
