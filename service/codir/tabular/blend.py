"""The default method: five learners and the IFL features, weighed by how they do out of fold."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from codir.tabular.arrays import Array, in_chunks
from codir.tabular.boosting import Boosted, sized_for
from codir.tabular.distances import Profiles, Space, weigh
from codir.tabular.folding import fold_of_rows, sample_by_class
from codir.tabular.forest import Forest
from codir.tabular.kernel import Kernel
from codir.tabular.linear import Linear, Stack
from codir.tabular.scaling import Scaler
from codir.tabular.training import HeldOut, Task, widen

# The boosted trees see every row. These bounds keep the rest from growing faster than they do.
FOREST_ROWS = 25_000
FOREST_CELLS = 400_000  # rows times classes: every node counts every class
KERNEL_ROWS = 3000
LEARNERS = 5
FLOOR = 0.002  # under each probability, so that no learner can veto a class
WHOLE = -1  # in place of a fold's number: fitted on every row


@dataclass(frozen=True)
class Panel:
    """All that gives evidence on a row, fitted on one set of rows."""

    present: Array  # the classes among those rows
    scaler: Scaler
    plain: Boosted  # LightGBM as it comes, which is also the baseline
    sized: Boosted
    forest: Forest
    linear: Linear
    kernel: Kernel
    profiles: Profiles

    @classmethod
    def fit(cls, task: Task, space: Space | None) -> "Panel":
        settings, boosting = task.settings, task.boosting()
        present, y = np.unique(task.y, return_inverse=True)
        scaler = Scaler.fit(task.x, task.categorical)
        some = _forest_sample(task)
        few = sample_by_class(y, KERNEL_ROWS, settings.seed)
        points = scaler.scaled(task.x[some])
        forest = Forest.fit(points, y[some], settings.n_estimators, settings.seed)
        if space is None:
            space = Space.fit(task.x[some], y[some], scaler, forest.importance, settings.n_clusters)
        sized = boosting | sized_for(len(y), settings.n_estimators)
        return cls(
            present=present,
            scaler=scaler,
            plain=Boosted.fit(task.x, y, task.categorical, **boosting),
            sized=Boosted.fit(task.x, y, task.categorical, **sized),
            forest=forest,
            linear=Linear.fit(points, y[some]),
            kernel=Kernel.fit(_weighted(scaler.scaled(task.x[few]), forest), y[few]),
            profiles=Profiles.fit(task.x, task.y, task.classes, space, settings),
        )

    def evidence(self, x: np.ndarray) -> np.ndarray:
        """(n, classes, kinds), each on the scale of a logit: the learners, then the features."""
        points = self.scaler.scaled(x)
        wide = partial(widen, present=self.present, classes=len(self.profiles.by_class))
        opinions = [
            np.log(wide(self.plain.probabilities(x)) + FLOOR),
            np.log(wide(self.sized.probabilities(x)) + FLOOR),
            np.log(wide(self.forest.probabilities(points)) + FLOOR),
            np.log(wide(self.linear.probabilities(points)) + FLOOR),
            4 * wide(self.kernel.scores(_weighted(points, self.forest))),
        ]
        return np.dstack([*opinions, -self.profiles.features(x)])


def _forest_sample(task: Task) -> np.ndarray:
    limit = np.clip(FOREST_CELLS // task.classes, KERNEL_ROWS, FOREST_ROWS)
    return sample_by_class(task.y, limit, task.settings.seed)


def _weighted(points: np.ndarray, forest: Forest) -> np.ndarray:
    coordinates, weights = weigh(forest.importance)
    return points[:, coordinates] * weights


@dataclass(frozen=True)
class Round:
    """What is left of a fold's panel once it has judged the fold's rows."""

    space: Space
    y: np.ndarray
    evidence: np.ndarray
    baseline: np.ndarray
    learnable: np.ndarray  # the panel knew the row's class

    @classmethod
    def play(cls, task: Task, rest: np.ndarray, held: np.ndarray, space: Space | None) -> "Round":
        panel = Panel.fit(task.only(rest), space)
        x, y = task.x[held], task.y[held]
        baseline = widen(panel.plain.probabilities(x), panel.present, task.classes)
        evidence = in_chunks(panel.evidence, x)
        return cls(panel.profiles.space, y, evidence, baseline, np.isin(y, panel.present))


@dataclass(frozen=True)
class Blend:
    panel: Panel
    stack: Stack
    spaces: dict[int, Space]  # by fold, for when rows are added
    method: Literal["blend"] = "blend"

    @classmethod
    def fit(cls, task: Task, earlier: "Blend | None") -> tuple["Blend", HeldOut | None]:
        spaces = earlier.spaces | {WHOLE: earlier.panel.profiles.space} if earlier else {}
        folds = task.held_out_folds()
        jobs: list = [partial(Panel.fit, task, spaces.get(WHOLE))]
        jobs += [partial(Round.play, task, *rows, spaces.get(fold)) for fold, rows in folds.items()]
        panel, *rounds = task.run(jobs)

        # Until held-out rows say otherwise, the learners count alike and the features not at all.
        start = np.repeat([1.1 / LEARNERS, 0], [LEARNERS, len(panel.profiles.names)])
        if not rounds:
            return cls(panel, Stack(start, np.zeros(task.classes)), {}), None
        y, evidence, baseline, learnable = (
            np.concatenate([getattr(played, name) for played in rounds])
            for name in ("y", "evidence", "baseline", "learnable")
        )

        def stack_on(rows: np.ndarray) -> Stack:
            return Stack.fit(evidence[rows & learnable], y[rows & learnable], start)

        # The stack is fitted on these very rows, so its own score needs folds of its own.
        part = fold_of_rows(len(y), 5, task.settings.seed)
        stack, *checks = task.run([partial(stack_on, part != p) for p in range(-1, 5)])
        probabilities = np.zeros_like(baseline)
        for p, check in enumerate(checks):
            probabilities[part == p] = check.probabilities(evidence[part == p])
        kept = {fold: played.space for fold, played in zip(folds, rounds, strict=True)}
        return cls(panel, stack, kept), HeldOut(y, probabilities, baseline)

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return in_chunks(lambda rows: self.stack.probabilities(self.panel.evidence(rows)), x)

    def distances(self, x: np.ndarray) -> np.ndarray:
        return self.panel.profiles.distances(x)

    def importance(self, width: int) -> np.ndarray:
        """By encoded column: the boosted trees' share of gain plus the forest's."""
        gain = self.panel.sized.importance
        forest = np.bincount(self.panel.scaler.sources, self.panel.forest.importance, width)
        return gain / (gain.sum() or 1) + forest


def fit_profiles(task: Task) -> Profiles:
    """The blend's features alone, without its learners."""
    settings = task.settings
    scaler = Scaler.fit(task.x, task.categorical)
    some = task.only(_forest_sample(task))
    forest = Forest.fit(scaler.scaled(some.x), some.y, settings.n_estimators, settings.seed)
    space = Space.fit(some.x, some.y, scaler, forest.importance, settings.n_clusters)
    return Profiles.fit(task.x, task.y, task.classes, space, settings)
