"""The stored table models, by name. Each is one file, replaced whole."""

import re
import zipfile
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from codir.errors import CodirError, InvalidInput, NotFound, Unavailable
from codir.store.blobs.interface import BlobStore
from codir.table_io.table import join_some, quote
from codir.tabular.models import archives
from codir.tabular.models.fitting import FitResult
from codir.tabular.models.migrations import FORMAT
from codir.tabular.models.model import TableModel
from codir.tabular.results import TableCard, TableCards

MODELS_IN_MEMORY = 8
_CARDS_IN_MEMORY = 1024
_SUFFIX = ".model"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._ -]{0,127}(?<! )")


class TableModels:
    def __init__(self, blobs: BlobStore) -> None:
        self._blobs = blobs
        self._cards = lru_cache(_CARDS_IN_MEMORY)(self._load_card)
        self._cached = lru_cache(MODELS_IN_MEMORY)(self._load)

    def check_writable(self, name: str, replace: bool = True) -> None:
        """Raise now what `put` would raise once the fit is done."""
        if not replace and self._blobs.stamp(_file(name)):
            raise InvalidInput(
                f"A table model {quote(name)} exists. Choose another name, or allow `replace`."
            )
        with suppress(NotFound, _Damaged), self._opened(name):
            pass

    def put(self, name: str, fit: FitResult, replace: bool = True) -> TableCard:
        """Store a fitted model, and return its card."""
        card = fit.card(name)
        with self._locked(name):
            self.check_writable(name, replace)
            self._write(name, card, fit.model)
        return card

    def update(self, name: str, refit: Callable[[TableModel], FitResult]) -> TableCard:
        """Replace a model by `refit` of it, which is run again if another writer came first."""
        while True:
            identity = self._identity(name)
            fit = refit(self._cached(name, identity))
            card = fit.card(name)
            with self._locked(name):
                if self._identity(name) == identity:
                    self._write(name, card, fit.model)
                    return card

    def get(self, name: str) -> TableModel:
        return self._cached(name, self._identity(name))

    def card(self, name: str) -> TableCard:
        card = self._cards(name, self._identity(name))
        return card.model_copy(update={"name": name}, deep=True)  # the file may have been renamed

    def cards(self) -> TableCards:
        found = TableCards(models=[], warnings=[])
        for name in self._names():
            try:
                found.models.append(self.card(name))
            except CodirError as error:
                found.warnings.append(str(error))
        return found

    def delete(self, name: str) -> None:
        self._identity(name)
        with self._locked(name):
            self.check_writable(name)
            self._blobs.remove(_file(name))
        self._cached.cache_clear()  # it holds the training rows

    def _identity(self, name: str) -> Hashable:
        """Return a value that changes whenever the model's file does, or raise `NotFound`."""
        if stamp := self._blobs.stamp(_file(name)):
            return stamp
        raise self._not_found(name)

    def _write(self, name: str, card: TableCard, model: TableModel) -> None:
        with self._blobs.replacing(_file(name)) as file:
            archives.write(file, card, model)

    def _load_card(self, name: str, _identity: Hashable) -> TableCard:
        with self._opened(name) as archive:
            return archives.read_card(archive)

    def _load(self, name: str, _identity: Hashable) -> TableModel:
        with self._opened(name) as archive:
            return archives.read_model(archive)

    @contextmanager
    def _opened(self, name: str) -> Iterator[zipfile.ZipFile]:
        """Open a model's file, and refuse one that is damaged or of a newer format."""
        self._identity(name)
        try:
            with self._blobs.open(_file(name)) as file, zipfile.ZipFile(file) as archive:
                _check_version(archive, name)
                yield archive
        except FileNotFoundError:
            raise self._not_found(name) from None
        except (
            OSError,
            EOFError,
            LookupError,
            TypeError,
            ValueError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise _Damaged(
                f"The table model {quote(name)} is damaged ({type(error).__name__}). "
                "Restore it from a backup, or fit it again."
            ) from error

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        try:
            with self._blobs.lock(_file(name)):
                yield
        except OSError as error:
            raise Unavailable(
                f"The table model {quote(name)} could not be written: {error.strerror}. "
                "Make room in the data folder, or check its permissions."
            ) from error

    def _names(self) -> list[str]:
        names = (x.removesuffix(_SUFFIX) for x in self._blobs.names() if x.endswith(_SUFFIX))
        return sorted(filter(_NAME.fullmatch, names))

    def _not_found(self, name: str) -> NotFound:
        names = join_some(map(quote, self._names()), 10)
        others = f"The stored ones are {names}." if names else "Fit one first."
        return NotFound(f"There is no table model {quote(name)}. {others}")


class _Damaged(Unavailable):
    pass


def _file(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            f"{quote(name)} cannot name a table model. Use 1 to 128 of A-Za-z0-9._- and inner "
            "spaces, starting with a letter or digit."
        )
    return name + _SUFFIX


def _check_version(archive: zipfile.ZipFile, name: str) -> None:
    version = archives.read_version(archive)
    try:
        FORMAT.check(version, f"The table model {quote(name)}")
    except InvalidInput as error:  # which would blame the request
        raise (Unavailable if version > 0 else _Damaged)(str(error)) from None
