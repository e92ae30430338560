"""A bundle's text side: from words to the space of its photos' embeddings."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from codir.runtime.bundle.cache import Cache
from codir.runtime.bundle.files import TEXT_NETWORK, Bundle
from codir.runtime.engines.onnx_session import CPU, load


class Tokeniser:
    """As SigLIP was trained: in lower case, and cut or padded to one length."""

    def __init__(self, file: Path, length: int) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.enable_truncation(length)
        self._tokenizer.enable_padding(**(self._tokenizer.padding or {}) | {"length": length})
        self._tokenizer.encode_special_tokens = True  # So that a typed "<eos>" stays text.

    def __call__(self, text: str) -> Any:
        return self._tokenizer.encode(text.lower())


class TextTower:
    """Its files are made ready at the start, and loaded when the first text comes.

    It runs on the CPU even beside a GPU: a search has a few short texts at most.
    """

    def __init__(self, bundle: Bundle, cache: Cache) -> None:
        self._files = cache.network(bundle, "int8", TEXT_NETWORK), cache.tokenizer(bundle)
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Tokeniser] | None = None

    def embed(self, text: str) -> np.ndarray:
        return _embed(*self._parts(), text)

    def is_cut(self, text: str) -> bool:
        return bool(self._parts()[1](text).overflowing)

    def _parts(self) -> tuple[Any, Tokeniser]:
        with self._loading:
            if self._loaded is None:
                network, tokenizer = self._files
                session = load(network, CPU)
                tokeniser = Tokeniser(tokenizer, session.get_inputs()[0].shape[1])
                _embed(session, tokeniser, "")  # As in `Model`, one thread makes the first call.
                self._loaded = session, tokeniser
            return self._loaded


def _embed(session: Any, tokeniser: Tokeniser, text: str) -> np.ndarray:
    return session.run(["meaning"], {"tokens": np.array([tokeniser(text).ids])})[0][0]
