"""What can be asked of `Tables`. The routes' parameters and the shell's options come from here."""

from collections.abc import Mapping
from typing import Any, Self, cast, get_args

from pydantic import Field, field_validator, model_validator

from codir.errors import InvalidInput
from codir.request_model import RequestModel
from codir.tabular.results import ColumnType, Method, Task


class InspectRequest(RequestModel):
    sheet: str | None = Field(default=None, description="A workbook's sheet.")
    encoding: str | None = Field(
        default=None, description="Of a text file that is not Unicode, such as `windows-1250`."
    )


class AddRowsRequest(InspectRequest):
    target: str | None = Field(default=None, description="The column to predict.")
    keep_label: list[str] = Field(
        default=[], description="A label such as `NA` that is no missing value. May be repeated."
    )


class TrainingRequest(AddRowsRequest):
    """What every request takes that may fit a model."""

    ignore: list[str] = Field(default=[], description="A column to leave out. May be repeated.")
    types: list[str] = Field(
        default=[],
        description="`COLUMN:number`, `category`, `date` or `text`. It overrules the guess, and "
        "keeps a column that would be left out. May be repeated.",
    )
    method: Method | None = Field(
        default=None, description="`blend`, the default, is more accurate; `paper` is as published."
    )
    task: Task | None = Field(
        default=None, description="Default: regression for a continuous target."
    )
    group: str | None = Field(
        default=None, description="A column: its groups are held out whole for the scores."
    )
    time: str | None = Field(
        default=None, description="A column: its latest rows are held out for the scores."
    )

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any], /, **more: Any) -> Self:
        """Build the request as any other. In Python, `types` may also map columns to types."""
        if isinstance(types := more.get("types", arguments.get("types")), Mapping):
            more["types"] = [f"{column}:{kind}" for column, kind in types.items()]
        return super().from_arguments(arguments, **more)

    def typed(self) -> list[tuple[str, ColumnType]]:
        """Return each entry of `types` as a column's name and its type."""
        parts = (entry.rpartition(":") for entry in self.types)
        return [(column, cast(ColumnType, kind.strip())) for column, _, kind in parts]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for entry, (column, kind) in zip(self.types, self.typed(), strict=True):
            if not column or kind not in get_args(ColumnType):
                raise InvalidInput(
                    f"`types` takes COLUMN:number, category, date or text, not {entry!r:.80}."
                )
        if self.group and self.time:
            raise InvalidInput("Rows are held out by `group` or by `time`. Name one of the two.")
        return self


class FitRequest(TrainingRequest):
    target: str | None = Field(
        default=None, description="The column to predict.", examples=["fruit"]
    )
    replace: bool = Field(default=True, description="False refuses a name that is taken.")


class EvaluateRequest(TrainingRequest):
    model: str | None = Field(default=None, description="A stored model, in place of a new fit.")


class PredictRequest(EvaluateRequest):
    positive: str | None = Field(default=None, description="The label that `threshold` is for.")
    threshold: float | None = Field(
        default=None, ge=0, le=1, description="Answer `positive` from this probability up."
    )
    reasons: bool = Field(default=False, description="Add the columns that moved each answer.")
    explain: bool = Field(default=False, description="Add the distance to each class.")

    @field_validator("positive", mode="before")
    @classmethod
    def _as_label(cls, value: object) -> str | None:
        return None if value is None else str(value)

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if (self.positive is None) != (self.threshold is None):
            raise InvalidInput(
                "`positive` and `threshold` go together: the label, and the probability from "
                "which it is answered."
            )
        return self


def no_effect(option: str, why: str) -> str:
    return f"`{option}` had no effect: {why}."
