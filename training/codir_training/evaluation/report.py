"""The report on a run's held-out photos: one HTML file that needs nothing else."""

import base64
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader
from sklearn.metrics import precision_recall_curve

from codir.runtime.bundle.manifest import Description
from codir_training.data.photos import LabelledPhoto
from codir_training.evaluation.metrics import Tagging
from codir_training.task import THIN

REPORT = "report.html"
_MISTAKES = 24
_POINTS = 100


@dataclass(frozen=True)
class Mistake:
    name: str
    jpeg: str  # In base64.
    missed: list[tuple[str, float]]
    invented: list[tuple[str, float]]


def write_report(
    path: Path,
    model: Description,
    tagging: Tagging,
    photos: list[LabelledPhoto] | None,
    losses: list[float],
) -> None:
    """Write the report to `path`. It pictures the worst mistakes if it is given the `photos`."""
    smooth = np.array([x.mean() for x in np.array_split(losses, min(_POINTS, len(losses)))])
    labels = tagging.by_label()
    columns = [tagging.names.index(x.label) for x in labels]
    curves = [_curve(tagging.truth[:, i], tagging.scores[:, i]) for i in columns]
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template(REPORT).render(
        model=model,
        labels=zip(labels, curves, strict=True),
        unscored=[x for i, x in enumerate(tagging.names) if i not in columns],
        thin=THIN,
        overall=_curve(tagging.truth.ravel(), tagging.scores.ravel()),
        loss=_points(
            np.linspace(0, 1, len(smooth)), (smooth - smooth.min()) / (np.ptp(smooth) or 1)
        ),
        losses=(smooth[0], smooth[-1], len(losses)),
        mistakes=None if photos is None else _worst(tagging, photos),
    )
    path.write_text(page, "utf-8", errors="replace")


def _curve(truth: np.ndarray, scores: np.ndarray) -> str:
    """Return a precision-recall curve as the points of an SVG polyline."""
    precision, recall, _ = precision_recall_curve(truth, scores, drop_intermediate=True)
    kept = np.unique(np.linspace(0, len(recall) - 1, _POINTS).astype(int))
    return _points(recall[kept], precision[kept])


def _points(across: np.ndarray, up: np.ndarray) -> str:
    return " ".join(f"{100 * x:.1f},{100 - 100 * y:.1f}" for x, y in zip(across, up, strict=True))


def _worst(tagging: Tagging, photos: list[LabelledPhoto]) -> list[Mistake]:
    """Return the photos on which the model was surest of a wrong answer."""
    wrong = (tagging.present != tagging.truth) & ~tagging.is_group
    error = (np.abs(tagging.scores - tagging.truth) * wrong).max(axis=1)

    def listed(row: int, chosen: np.ndarray) -> list[tuple[str, float]]:
        return [(tagging.names[i], tagging.scores[row, i]) for i in np.flatnonzero(chosen)]

    return [
        Mistake(
            "/".join(photos[row].path.parts[-2:]),
            _thumbnail(photos[row]),
            missed=listed(row, wrong[row] & tagging.truth[row]),
            invented=listed(row, wrong[row] & tagging.present[row]),
        )
        for row in np.argsort(-error)[:_MISTAKES]
        if wrong[row].any()
    ]


def _thumbnail(photo: LabelledPhoto) -> str:
    image, jpeg = photo.open(), BytesIO()
    image.thumbnail((256, 256))
    image.save(jpeg, "JPEG")
    return base64.b64encode(jpeg.getvalue()).decode()
