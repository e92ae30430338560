"""Table models on disk. Each is one zip file, replaced whole, that holds no pickle:

    format.json     {"format_version": 1}
    card.json       what the API shows
    model.json      the fields of `TableModel`; an array is its number N
    arrays/N.npy

Renaming a field of any stored dataclass therefore changes the format.
"""

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from pydantic import TypeAdapter

from codir.errors import CodirError, InvalidInput, NotFound, Unavailable
from codir.files import replacing
from codir.tabular.fitting import Fit
from codir.tabular.model import TableModel
from codir.tabular.results import TableCard, TableCards
from codir.tabular.table import listing, quote

VERSION = 1
MODELS_IN_MEMORY = 8
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
_MODEL = TypeAdapter(TableModel)


class TableModels:
    """A folder of models, which several threads and processes may share."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._cached = lru_cache(MODELS_IN_MEMORY)(self._load)

    def put(self, name: str, fit: Callable[[], Fit]) -> TableCard:
        """Store what `fit` returns. It runs under the model's lock, so it may build on `get`."""
        path = self._path(name)
        with self._locked(name):
            self._refuse_newer(name)
            fitted = fit()
            card = fitted.card(name)
            _write(path, card, fitted.model)
        return card

    def get(self, name: str) -> TableModel:
        try:
            status = self._path(name).stat()
        except FileNotFoundError:
            raise self._not_found(name) from None
        # Another process may have replaced the file.
        return self._cached(name, (status.st_ino, status.st_mtime_ns, status.st_size))

    def card(self, name: str) -> TableCard:
        with self._opened(name) as archive:
            card = TableCard.model_validate_json(archive.read("card.json"))
        return card.model_copy(update={"name": name})  # the file may have been renamed

    def cards(self) -> TableCards:
        found = TableCards(models=[], warnings=[])
        for name in self._names():
            try:
                found.models.append(self.card(name))
            except CodirError as error:
                found.warnings.append(str(error))
        return found

    def delete(self, name: str) -> None:
        if not self._path(name).exists():
            raise self._not_found(name)
        with self._locked(name):
            self._refuse_newer(name)
            self._path(name).unlink(missing_ok=True)
        self._cached.cache_clear()  # it holds the training rows

    def _load(self, name: str, _identity: tuple[int, ...]) -> TableModel:
        with self._opened(name) as archive:
            count = sum(entry.startswith("arrays/") for entry in archive.namelist())
            arrays = [
                np.lib.format.read_array(archive.open(f"arrays/{n}.npy")) for n in range(count)
            ]
            return _MODEL.validate_json(archive.read("model.json"), context=arrays)

    @contextmanager
    def _opened(self, name: str) -> Iterator[zipfile.ZipFile]:
        path = self._path(name)
        try:
            with zipfile.ZipFile(path) as archive:
                if (version := json.loads(archive.read("format.json"))["format_version"]) > VERSION:
                    raise _Newer(
                        f"The table model {quote(name)} has format {version}, from a newer codir. "
                        "Upgrade codir to use it."
                    )
                yield archive
        except FileNotFoundError:
            raise self._not_found(name) from None
        except (
            OSError,
            EOFError,
            LookupError,
            ValueError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise Unavailable(
                f"The table model {quote(name)} is damaged ({type(error).__name__}). "
                "Restore it from a backup, or fit it again."
            ) from error

    def _refuse_newer(self, name: str) -> None:
        try:
            self.card(name)
        except _Newer:
            raise
        except CodirError:
            pass  # absent or damaged, and about to go

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / f".{name}.lock"):
                yield
        except OSError as error:
            raise Unavailable(
                f"The table model {quote(name)} could not be written: {error.strerror}. "
                "Make room in the data folder, or check its permissions."
            ) from error

    def _path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                f"{quote(name)} cannot name a table model. Use 1 to 128 of A-Za-z0-9._-, "
                "starting with a letter or digit."
            )
        return self._folder / f"{name}.model"

    def _names(self) -> list[str]:
        return sorted(p.stem for p in self._folder.glob("*.model") if _NAME.fullmatch(p.stem))

    def _not_found(self, name: str) -> NotFound:
        names = listing(map(quote, self._names()), 10)
        others = f"The stored ones are {names}." if names else "Fit one first."
        return NotFound(f"There is no table model {quote(name)}. {others}")


class _Newer(Unavailable):
    pass


def _write(path: Path, card: TableCard, model: TableModel) -> None:
    arrays: list[np.ndarray] = []
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("format.json", json.dumps({"format_version": VERSION}))
        archive.writestr("card.json", card.model_dump_json())
        archive.writestr("model.json", _MODEL.dump_json(model, context=arrays))
        for n, array in enumerate(arrays):
            with archive.open(f"arrays/{n}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)
