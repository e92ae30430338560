"""The paper's two last layers, dense critics and BXENT, fitted on frozen features."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from benchmarks.codir_paper.common import CrossEntropy
from codir.method.environments import environment_mask, sample_environments
from codir.method.factors import represent
from codir.method.paper import Paper
from codir.method.templates import fit_templates, fit_thresholds, row_cosines
from codir.runtime.readout.labels import Labels
from codir_training.data import read_photos
from codir_training.data.context import carried, from_captions
from codir_training.evaluation.queries import scene_words
from codir_training.features import Features
from codir_training.loop import fit
from codir_training.networks.backbones import frozen_backbone
from codir_training.networks.dense import DenseNetwork
from codir_training.options import Options
from codir_training.recipes.paper import DenseObjective
from codir_training.world import World

WIDTH = 384  # The cost of dense critics grows with it.
VALIDATION = 1500
UNSEEN_WORDS = 10


@dataclass(frozen=True)
class Split:
    features: np.ndarray  # (n, WIDTH)
    classes: np.ndarray  # (n, n_c)
    words: np.ndarray  # (n, 1000), commonest first.
    unseen: np.ndarray  # (n, UNSEEN_WORDS): words that no model is trained on.


@dataclass(frozen=True)
class Data:
    train: Split  # The training photos that have captions.
    validation: Split  # Other training photos: they set every method's thresholds.
    test: Split  # The test photos that have captions.
    labels: Labels
    unseen_words: list[str]

    @classmethod
    def read(cls, coco: Path, most: int, world: World) -> Self:
        train, test = read_photos(coco), read_photos(coco, purpose="test")
        captioned = [x for x in train.photos if x.captions]
        spare = [x for x in train.photos if not x.captions] + captioned[most:]
        parts = captioned[:most], spare[:VALIDATION], [x for x in test.photos if x.captions][:most]
        photos = replace(train, photos=[x for part in parts for x in part])
        bounds, labels = np.cumsum([len(x) for x in parts])[:2], Labels(train.labels)

        backbone = frozen_backbone("dinov2-small", keep=1)
        cache = Features.of(backbone, copies=1)
        cache.extract(backbone, photos.photos, world)
        seen = map(cache.read, photos.photos)
        x = np.array([np.append(s["summary"], s["tokens"].mean(0, np.float32)) for s in seen])
        # Not centred: the mean feature is what lets a dense critic learn its large bias quickly.
        x = x @ np.linalg.svd(x[: bounds[0]], full_matrices=False).Vh[:WIDTH].T
        x /= x[: bounds[0]].std()

        vocabulary = from_captions(parts[0], 1000 + UNSEEN_WORDS)
        truth = photos.truth()
        scenes = np.flatnonzero(scene_words(vocabulary, truth[: bounds[0]] & ~labels.is_group))
        unseen = scenes[10::10][:UNSEEN_WORDS]
        words = carried(photos.photos, vocabulary.labels)
        columns = x, truth, np.delete(words, unseen, axis=1), words[:, unseen]
        splits = map(Split, *(np.split(column, bounds) for column in columns))
        return cls(*splits, labels, [vocabulary.labels[i] for i in unseen])


def _fit(objective: nn.Module, options: Options, **columns: np.ndarray) -> None:
    def example(i: int, _: int | None) -> dict[str, np.ndarray]:
        return {name: column[i].astype(np.float32) for name, column in columns.items()}

    groups, photos = [{"params": list(objective.parameters())}], np.arange(len(columns["classes"]))
    with tempfile.TemporaryDirectory() as folder:
        fit(objective, groups, example, photos, options, World(), Path(folder, "fit.pt"))


class Bxent:
    """Single with n_l = 0; joint otherwise, with the words as further outputs."""

    def __init__(self, data: Data, n_l: int, options: Options) -> None:
        targets = np.hstack([data.train.classes, data.train.words[:, :n_l]])
        torch.manual_seed(options.seed)
        self.layer = nn.Linear(WIDTH, targets.shape[1])
        self.layer.bias.data = torch.tensor(targets.mean(axis=0)).float().logit(eps=1e-4)
        _fit(
            CrossEntropy(self.layer, "features"),
            options,
            features=data.train.features,
            classes=targets,
        )
        truth = data.validation.classes
        self.thresholds = fit_thresholds(self.outputs(data.validation)[:, : truth.shape[1]], truth)

    @torch.inference_mode()
    def outputs(self, split: Split) -> np.ndarray:
        return self.layer(torch.tensor(split.features)).sigmoid().numpy()

    def present(self, split: Split) -> np.ndarray:
        return self.outputs(split)[:, : len(self.thresholds)] > self.thresholds


class _Given(nn.Identity):
    """In a backbone's place: its "pixels" are the features already."""

    size, width = 0, WIDTH


class Codir:
    def __init__(self, data: Data, options: Options) -> None:
        train = data.train
        by_class = options.context_from == "classes"
        context = train.classes if by_class else train.words[:, : options.context_labels]
        members = sample_environments(
            context.shape[1], options.environments, options.most_labels, options.seed
        )
        mask = environment_mask(context, members)
        torch.manual_seed(options.seed)
        self.model = DenseNetwork(_Given(), train.classes.shape[1], options.environments)
        self.untrained = self._critics(data.test.features[:1000])[:, :3].copy()
        objective = DenseObjective(self.model, options.rho)
        objective.start_at(train.classes, mask)
        _fit(objective, options, pixels=train.features, classes=train.classes, environments=mask)
        batch = self._critics(train.features), train.classes.astype(np.float32), mask
        self.means, templates = fit_templates([batch])
        cosines = row_cosines(self.matrices(data.validation), templates)
        self.paper = Paper(templates, fit_thresholds(cosines, data.validation.classes))

    @torch.inference_mode()
    def _critics(self, features: np.ndarray) -> np.ndarray:
        return self.model(torch.tensor(features))["critics"].numpy()

    def matrices(self, split: Split) -> np.ndarray:
        return represent(self._critics(split.features), self.means)

    def present(self, split: Split) -> np.ndarray:
        return row_cosines(self.matrices(split), self.paper.templates) > self.paper.thresholds
