"""What the experiments share: the cross-entropy baseline and the paper's measures."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from codir_training.evaluation.metrics import photo_f1
from codir_training.loop import Batch


class CrossEntropy(nn.Module):
    """BXENT: `model` maps the batch's `inputs` to a logit for each of its `classes`."""

    def __init__(self, model: nn.Module, inputs: str) -> None:
        super().__init__()
        self.model, self.inputs = model, inputs

    def forward(self, batch: Batch) -> Tensor:
        logits = self.model(batch[self.inputs])
        return functional.binary_cross_entropy_with_logits(logits, batch["classes"])


def tag_scores(present: np.ndarray, truth: np.ndarray) -> list[float]:
    """F1, precision and recall, each a mean over photos."""
    right = (present & truth).sum(axis=1)
    shares = [right / np.maximum(x.sum(axis=1), 1) for x in (present, truth)]
    return [float(x.mean()) for x in (photo_f1(present, truth), *shares)]


def stacked_rank(matrices: np.ndarray) -> int:
    """The rank experiment: the first three rows of 1,000 representations, side by side."""
    rows = matrices[:1000, :3].astype(np.float32)
    return int(np.linalg.matrix_rank(rows.reshape(len(rows), -1)))
