"""What can be asked of `Tables`. The routes' parameters and the shell's options come from here."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from codir.errors import InvalidInput
from codir.request_model import RequestModel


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
    method: Literal["blend", "paper"] | None = Field(
        default=None, description="`blend`, the default, is more accurate; `paper` is as published."
    )
    task: Literal["classification", "regression"] | None = Field(
        default=None, description="Default: regression for a continuous target."
    )
    group: str | None = Field(
        default=None, description="A column: its groups are held out whole for the scores."
    )
    time: str | None = Field(
        default=None, description="A column: its latest rows are held out for the scores."
    )

    @model_validator(mode="after")
    def _one_split(self) -> Self:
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
