"""From each version of a stored table model's JSON to the next. Its card and arrays stay."""

from typing import Any

from codir.formats import Format


def _to_2(model: dict[str, Any]) -> None:
    model["predictor"] = model.pop("classifier") | {"task": "classification"}
    model["encoding"] = "cp1252"  # in which version 1 read every file that was not Unicode
    engine = model["predictor"]["engine"]
    if engine["method"] == "blend":
        engine["ensemble"] = engine.pop("panel")


def _to_3(model: dict[str, Any]) -> None:
    """Change nothing: version 3 only adds fields, which an older release would pass over."""


FORMAT = Format([_to_2, _to_3])
