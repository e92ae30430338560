"""From each version of a stored table model to the next. Arrays are carried over as they are."""

from dataclasses import dataclass
from typing import Any

from codir.formats import Format


@dataclass(frozen=True)
class ModelDocuments:
    """The JSON of a model's file."""

    card: dict[str, Any]
    model: dict[str, Any]


def _to_2(stored: ModelDocuments) -> None:
    model = stored.model
    model["predictor"] = model.pop("classifier") | {"task": "classification"}
    model["encoding"] = "cp1252"  # in which version 1 read every file that was not Unicode
    engine = model["predictor"]["engine"]
    if engine["method"] == "blend":
        engine["ensemble"] = engine.pop("panel")


FORMAT = Format([_to_2])
