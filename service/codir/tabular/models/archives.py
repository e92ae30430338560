"""A table model's file. It is a zip that holds no pickle:

    format.json     {"format_version": 3}
    card.json       what the API shows
    model.json      the fields of `TableModel`; an array is its number N
    arrays/N.npy

Renaming a field of any stored dataclass therefore changes the format: see `migrations`. So does
changing a field's default, which is the value in every file from before that field.
"""

import json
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
    """Return the model. That of an older file is migrated in memory."""
    model = json.loads(archive.read("model.json"))
    FORMAT.migrate(model, read_version(archive), "The table model")
    count = sum(entry.startswith("arrays/") for entry in archive.namelist())
    arrays = [np.lib.format.read_array(archive.open(f"arrays/{n}.npy")) for n in range(count)]
    return _MODEL.validate_python(model, context=arrays)


def write(file: IO[bytes], card: TableCard, model: TableModel) -> None:
    arrays: list[np.ndarray] = []
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("format.json", json.dumps({"format_version": FORMAT.version}))
        archive.writestr("card.json", card.model_dump_json())
        archive.writestr("model.json", _MODEL.dump_json(model, context=arrays))
        for n, array in enumerate(arrays):
            with archive.open(f"arrays/{n}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)
