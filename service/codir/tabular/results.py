"""What the table routes and commands answer. Importing this loads no numerical library."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Method = Literal["blend", "paper"]
Task = Literal["classification", "regression"]
ColumnType = Literal["number", "category", "date", "text"]
Verdict = Literal["better", "worse"]

_VERDICTS = "The scores that differ from the baseline's by more than two standard errors."
_BASELINE = "LightGBM with its default settings, on the same rows."
_ROW = "From 1: its line in a text file, its row in a sheet, or else its place among the rows."
_UNUSUAL = "The columns in which the row lies far outside the training rows."
_REASONS = "With `reasons=true`: the columns that moved the answer most, largest first."


def _when_asked(description: str) -> Any:
    return Field(default=None, exclude_if=lambda value: value is None, description=description)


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
    sheet: str | None = Field(default=None, description="Of a workbook: the one that was read.")
    sheets: list[str] = Field(default=[], description="Of a workbook: all visible ones.")
    warnings: list[str]


class Scores(BaseModel):
    accuracy: float
    log_loss: float
    auc: float | None = Field(description="Each class against the rest, averaged.")
    recall: dict[str, float] = Field(description="By label, for the classes among the scored rows.")
    precision: dict[str, float] = Field(
        default={}, description="By label, for the classes that were answered."
    )


class Majority(BaseModel):
    """What always answering the commonest class scores."""

    label: str
    accuracy: float


class Confusion(BaseModel):
    labels: list[str]
    counts: list[list[int]] = Field(description="A row for each true label, a column an answer.")


class Threshold(BaseModel):
    """What answering `positive` from this probability up gives."""

    positive: str
    threshold: float
    flagged: int = Field(description="Scored rows that get the answer.")
    precision: float | None = Field(description="Null where none does.")
    recall: float


class HeldOutBy(BaseModel):
    """The column that kept rows together when they were held out."""

    kind: Literal["group", "time"]
    column: str


class Validation(BaseModel):
    """Scores on rows that were held out of the fit that predicted them."""

    row_count: int
    model: Scores
    baseline: Scores = Field(description=_BASELINE)
    verdicts: dict[str, Verdict] = Field(default={}, description=_VERDICTS)
    majority: Majority | None = Field(default=None, description="Null on a card of version 0.1.")
    confusion: Confusion | None = Field(default=None, description="Null on a card of version 0.1.")
    thresholds: list[Threshold] = Field(default=[], description="Of two classes, for the rarer.")


class RegressionScores(BaseModel):
    rmse: float
    mae: float
    r2: float | None = Field(description="0 is what always answering the rows' mean scores.")


class RegressionValidation(BaseModel):
    """Errors on rows that were held out of the fit that predicted them."""

    row_count: int
    model: RegressionScores
    baseline: RegressionScores = Field(description=_BASELINE)
    verdicts: dict[str, Verdict] = Field(default={}, description=_VERDICTS)
    coverage: float = Field(description="The share of rows whose interval held the truth.")
    width: float = Field(description="The median interval's.")


class Evaluation(BaseModel):
    validation: Validation | RegressionValidation | None
    warnings: list[str]


class TableCard(BaseModel):
    """A stored table model."""

    name: str
    task: Task = "classification"
    method: Method
    target: str
    row_count: int
    added_rows: int | None = Field(
        default=None, description="Those added since the fit. Null on a card of version 0.1 or 0.2."
    )
    columns: list[ColumnSummary] = Field(description="The columns that rows to predict must have.")
    classes: list[str] = Field(description="Empty for a regression.")
    class_counts: dict[str, int]
    validation: Validation | RegressionValidation | None = Field(
        description="Null when the rows are too few to hold out."
    )
    held_out_by: HeldOutBy | None = Field(default=None, description="Null: folds were random.")
    importance: dict[str, float] = Field(description="By column, largest first. Sums to 1.")
    warnings: list[str]


class TableCards(BaseModel):
    models: list[TableCard]
    warnings: list[str] = Field(description="Files in the folder that could not be opened.")


class Reason(BaseModel):
    column: str
    value: str = Field(description="The row's cell, as typed.")
    effect: float = Field(
        description="How much higher the label's probability, or the predicted number, is than "
        "with the training rows' values in this column."
    )


class Prediction(BaseModel):
    """A classifier's answer."""

    row: int = Field(description=_ROW)
    label: str
    probabilities: dict[str, float]
    unusual: list[str] = Field(description=_UNUSUAL)
    distances: dict[str, float] | None = _when_asked(
        "With `explain=true`: how far the row lies from each class's nearest row."
    )
    reasons: list[Reason] | None = _when_asked(_REASONS)


class Estimate(BaseModel):
    """A regression's answer. Nine truths in ten lie between `low` and `high`."""

    row: int = Field(description=_ROW)
    value: float
    low: float
    high: float
    unusual: list[str] = Field(description=_UNUSUAL)
    reasons: list[Reason] | None = _when_asked(_REASONS)


class Predictions(BaseModel):
    predictions: list[Prediction | Estimate]
    warnings: list[str]
