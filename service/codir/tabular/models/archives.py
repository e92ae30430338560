"""A table model's file. It is a zip that holds no pickle:

    format.json     {"format_version": 2}
    card.json       what the API shows
    model.json      the fields of `TableModel`; an array is its number N
    arrays/N.npy

Renaming a field of any stored dataclass therefore changes the format: see `migrations`. So does
changing a field's default, which is the value in every file from before that field.
"""

import io
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from pydantic import TypeAdapter

from codir.tabular.models.migrations import FORMAT
from codir.tabular.models.model import TableModel
from codir.tabular.results import TableCard

_MODEL = TypeAdapter(TableModel)


def read_version(archive: ZipFile) -> int:
    return json.loads(archive.read("format.json"))["format_version"]


def read_card(archive: ZipFile) -> TableCard:
    return TableCard.model_validate_json(archive.read("card.json"))


def read_model(archive: ZipFile) -> TableModel:
    count = len(_arrays_in(archive))
    arrays = [np.lib.format.read_array(archive.open(f"arrays/{n}.npy")) for n in range(count)]
    return _MODEL.validate_json(archive.read("model.json"), context=arrays)


def write(file: IO[bytes], card: TableCard, model: TableModel) -> None:
    arrays: list[np.ndarray] = []
    with _new_archive(
        file, card.model_dump_json(), _MODEL.dump_json(model, context=arrays)
    ) as archive:
        for n, array in enumerate(arrays):
            with archive.open(f"arrays/{n}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def migrated(old: ZipFile, version: int) -> io.BytesIO:
    """Return a copy of an older file in the current format."""
    model = json.loads(old.read("model.json"))
    FORMAT.migrate(model, version, "The table model")
    file = io.BytesIO()
    with _new_archive(file, old.read("card.json"), json.dumps(model)) as new:
        for entry in _arrays_in(old):
            with old.open(entry) as source, new.open(entry, "w", force_zip64=True) as copy:
                shutil.copyfileobj(source, copy)
    return file


@contextmanager
def _new_archive(file: IO[bytes], card: str | bytes, model: str | bytes) -> Iterator[ZipFile]:
    """Open a file of the current version, with all written but its arrays."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("format.json", json.dumps({"format_version": FORMAT.version}))
        archive.writestr("card.json", card)
        archive.writestr("model.json", model)
        yield archive


def _arrays_in(archive: ZipFile) -> list[str]:
    return [entry for entry in archive.namelist() if entry.startswith("arrays/")]
