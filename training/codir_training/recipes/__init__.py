"""The two ways to train. `default` and `paper` each offer `network` and `learn`."""

from dataclasses import dataclass

from codir.runtime.model import Encoding
from codir_training.recipes.calibration import Arrays
from codir_training.task import Task


@dataclass(frozen=True, eq=False)
class TrainingResult:
    task: Task
    arrays: Arrays  # Those of the final network.
    trial_arrays: Arrays  # Those of a network that never saw the held-out photos...
    trial: list[Encoding]  # ...and what it made of them.
    losses: list[float]
