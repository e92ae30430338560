"""Held-out answers to the scores on a card."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from codir.table_io.table import quote
from codir.tabular.dataset.dataset import HeldOut
from codir.tabular.models import verdicts
from codir.tabular.results import (
    Confusion,
    Majority,
    RegressionScores,
    RegressionValidation,
    Scores,
    Threshold,
    Validation,
)

THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, *(n / 20 for n in range(1, 20)))


def validation(held: HeldOut, labels: Sequence[str]) -> Validation | RegressionValidation:
    """Score held-out predictions and their baseline. No `labels` means a regression."""
    if not labels:
        value, low, high = held.model.T
        return RegressionValidation(
            row_count=len(held.y),
            model=_errors(held.y, value),
            baseline=_errors(held.y, held.baseline),
            verdicts=verdicts.regression_verdicts(held),
            coverage=((low <= held.y) & (held.y <= high)).mean(),
            width=float(np.median(high - low)),
        )
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (held.y, held.model.argmax(axis=1)), 1)
    sizes = counts.sum(axis=1)
    return Validation(
        row_count=len(held.y),
        model=_scores(held.y, held.model, labels),
        baseline=_scores(held.y, held.baseline, labels),
        verdicts=verdicts.classification_verdicts(held),
        majority=Majority(label=labels[sizes.argmax()], accuracy=sizes.max() / len(held.y)),
        confusion=Confusion(labels=list(labels), counts=counts.tolist()),
        thresholds=_thresholds(held, labels) if len(labels) == 2 and sizes.all() else [],
    )


def score_warnings(scores: Validation | RegressionValidation) -> list[str]:
    """Return a warning if the scores flatter the model. A few rows cannot show that."""
    if scores.row_count < 30:
        return []
    if isinstance(scores, RegressionValidation):
        useless = scores.model.r2 is not None and scores.model.r2 < 0.02
        return ["The model does hardly better than always answering the mean."] if useless else []
    assert scores.majority
    ours, guess = scores.model, scores.majority
    label, recall = min(ours.recall.items(), key=lambda pair: pair[1])
    if ours.accuracy > guess.accuracy + 0.01 and (guess.accuracy < 0.75 or recall >= 0.6):
        return []
    if len(ours.recall) < 2 or recall >= 0.9:
        return []
    advice = " A lower `threshold` for it finds more." if scores.thresholds else ""
    return [
        f"Accuracy flatters this model: it scores {ours.accuracy:.1%}, and always answering "
        f"{quote(guess.label)} scores {guess.accuracy:.1%}. It finds {recall:.0%} of "
        f"{quote(label)}.{advice}"
    ]


def _errors(y: np.ndarray, found: np.ndarray) -> RegressionScores:
    squared = np.square(found - y).mean()
    r2 = 1 - squared / y.var() if y.var() else None
    return RegressionScores(rmse=np.sqrt(squared), mae=np.abs(found - y).mean(), r2=r2)


def _scores(y: np.ndarray, probabilities: np.ndarray, labels: Sequence[str]) -> Scores:
    answers = probabilities.argmax(axis=1)
    right, present = answers == y, np.unique(y)
    aucs = [roc_auc_score(y == c, probabilities[:, c]) for c in present if len(present) > 1]
    return Scores(
        accuracy=right.mean(),
        log_loss=verdicts.log_losses(y, probabilities).mean(),
        auc=float(np.mean(aucs)) if aucs else None,
        recall={labels[c]: right[y == c].mean() for c in present},
        precision={labels[c]: right[answers == c].mean() for c in np.unique(answers)},
    )


def rarer_class(y: np.ndarray) -> int:
    """Return the index of the rarer of two classes."""
    return int(y.mean() <= 0.5)


def _thresholds(held: HeldOut, labels: Sequence[str]) -> list[Threshold]:
    """Return the rarer class's precision and recall at each useful threshold."""
    rarer = rarer_class(held.y)
    truth = held.y == rarer

    def effect(threshold: float) -> Threshold:
        flagged = held.model[:, rarer] >= threshold
        return Threshold(
            positive=labels[rarer],
            threshold=threshold,
            flagged=int(flagged.sum()),
            precision=truth[flagged].mean() if flagged.any() else None,
            recall=flagged[truth].mean(),
        )

    return [effect(threshold) for threshold in THRESHOLDS if threshold >= truth.mean() / 10]
