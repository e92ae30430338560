"""What the table routes and commands answer. Importing this loads no numerical library."""

from typing import Literal

from pydantic import BaseModel, Field

Method = Literal["blend", "paper"]
ColumnType = Literal["number", "category", "date", "text"]


class ColumnSummary(BaseModel):
    name: str
    type: ColumnType
    missing: int = Field(description="Cells without a value.")
    distinct: int = Field(description="Different values. On a card, a text column's lengths.")


class Inspection(BaseModel):
    """How a table is read."""

    row_count: int
    columns: list[ColumnSummary]
    rows: list[dict[str, str]] = Field(description="The first rows, as typed.")
    warnings: list[str]


class Scores(BaseModel):
    accuracy: float
    log_loss: float
    auc: float | None = Field(description="Each class against the rest, averaged.")
    recall: dict[str, float] = Field(description="By label, for the classes among the scored rows.")


class Validation(BaseModel):
    """Scores on rows that were held out of the fit that predicted them."""

    row_count: int
    model: Scores
    baseline: Scores = Field(description="LightGBM with its default settings, on the same rows.")


class Evaluation(BaseModel):
    validation: Validation | None
    warnings: list[str]


class TableCard(BaseModel):
    """A stored table model."""

    name: str
    method: Method
    target: str
    row_count: int
    columns: list[ColumnSummary] = Field(description="The columns that rows to predict must have.")
    classes: list[str]
    class_counts: dict[str, int]
    validation: Validation | None = Field(description="Null when the rows are too few to hold out.")
    importance: dict[str, float] = Field(description="By column, largest first. Sums to 1.")
    warnings: list[str]


class TableCards(BaseModel):
    models: list[TableCard]
    warnings: list[str] = Field(description="Files in the folder that could not be opened.")


class Prediction(BaseModel):
    label: str
    probabilities: dict[str, float]
    distances: dict[str, float] | None = Field(
        default=None,
        exclude_if=lambda distances: distances is None,
        description="With `explain=true`: how far the row lies from each class's nearest row.",
    )


class Predictions(BaseModel):
    predictions: list[Prediction]
    warnings: list[str]
