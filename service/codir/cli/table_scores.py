"""A table model's scores, in a terminal."""

from codir.cli.output import print_note, print_table
from codir.tabular.results import RegressionValidation, Validation

CONFUSION_CLASSES = 12  # more do not fit across a terminal


def print_scores(validation: Validation | RegressionValidation | None) -> None:
    """Print a model's scores on held-out rows, beside those of plain LightGBM."""
    if validation is None:
        print_note("There are too few rows to hold any out, so there are no scores.")
    elif isinstance(validation, Validation):
        _print_classification(validation)
    else:
        _print_regression(validation)


def _print_regression(found: RegressionValidation) -> None:
    ours, plain = found.model, found.baseline
    digits = ",.0f" if ours.rmse >= 1000 else ".4g"
    rows = [
        ("RMSE", f"{ours.rmse:{digits}}", f"{plain.rmse:{digits}}"),
        ("mean absolute error", f"{ours.mae:{digits}}", f"{plain.mae:{digits}}"),
        ("R squared", _format_score(ours.r2), _format_score(plain.r2)),
        ("interval holds the truth", f"{found.coverage:.1%}", "-"),
        ("interval's median width", f"{found.width:{digits}}", "-"),
    ]
    print_table([f"on {found.row_count:,} held-out rows", "codir", "plain LightGBM"], rows)


def _print_classification(found: Validation) -> None:
    ours, plain = found.model, found.baseline
    scores: dict[str, tuple[float | None, float | None]] = {
        "accuracy": (ours.accuracy, plain.accuracy),
        "log-loss": (ours.log_loss, plain.log_loss),
        "AUC": (ours.auc, plain.auc),
    }
    for label in ours.recall:
        scores[f"recall of {label}"] = ours.recall[label], plain.recall[label]
        scores[f"precision of {label}"] = ours.precision.get(label), plain.precision.get(label)
    print_table(
        [f"on {found.row_count:,} held-out rows", "codir", "plain LightGBM"],
        [(name, *map(_format_score, pair)) for name, pair in scores.items()],
    )
    if guess := found.majority:
        print(f"Always answering {guess.label!r} has an accuracy of {guess.accuracy:.3f}.")
    if found.confusion and len(labels := found.confusion.labels) <= CONFUSION_CLASSES:
        print()
        counts = zip(labels, found.confusion.counts, strict=True)
        print_table(
            ["truth, answered as", *labels], [(name, *map(str, row)) for name, row in counts]
        )
    if found.thresholds:
        print()
        print_table(
            [f"threshold for {found.thresholds[0].positive}", "rows", "precision", "recall"],
            [
                (
                    f"{at.threshold:g}",
                    f"{at.flagged:,}",
                    _format_score(at.precision),
                    _format_score(at.recall),
                )
                for at in found.thresholds
            ],
        )


def _format_score(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
