"""The default recipe: a structured critic on a frozen backbone."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import torch

from codir.method.calibrated import Calibrated
from codir.method.factors import Factors
from codir.method.hierarchy import lift
from codir.runtime.bundle.files import Bundle, shipped
from codir.runtime.model import Encoding
from codir_training.data.photos import PhotoSet
from codir_training.features import Features
from codir_training.loop import in_order
from codir_training.networks.backbones import Backbone, frozen_backbone
from codir_training.networks.novelty import NoveltyCap
from codir_training.networks.siglip import Siglip
from codir_training.networks.structured import Head, StructuredNetwork
from codir_training.options import Options
from codir_training.recipes import TrainingResult, calibration, ranking
from codir_training.recipes.calibration import Arrays
from codir_training.recipes.head import FeatureExamples, backbone_output, critic_batches, fit_head
from codir_training.recipes.zero_shot import ZeroShot
from codir_training.task import Task, check
from codir_training.words import choose_context, meanings
from codir_training.world import World


def network(options: Options, n_c: int) -> StructuredNetwork:
    backbone = frozen_backbone(options.backbone, options.image_size, options.keep_patches)
    return StructuredNetwork(backbone, Head(backbone.width, n_c, options.environments))


def learn(
    photos: PhotoSet, options: Options, world: World, progress: Path
) -> tuple[StructuredNetwork, TrainingResult] | None:
    """Fit the head and its read-out. Only the first process gets the result."""
    backbone = frozen_backbone(options.backbone, options.image_size, options.keep_patches)
    features = Features.of(backbone, options.copies)
    photos = check(photos, world, features.has)
    task = Task.of(photos, choose_context(photos, options, world, backbone), options)
    features.extract(backbone, photos.photos, world)
    examples, everything = FeatureExamples(task, features), np.arange(len(task.truth))

    # The calibration must come from photos that the head has not seen. It then carries over to a
    # second head that is fitted on all of them.
    trial, losses = fit_head(examples, task.fitted, options, world, progress / "trial.pt")
    head, _ = fit_head(examples, everything, options, world, progress / "final.pt")
    if world.rank > 0:
        return None

    shared = {}
    if isinstance(backbone, Siglip):
        shared["label_meanings"] = meanings(backbone, task.labels.names, world)
        prior = _zero_shot(shared["label_meanings"], trial, examples, world)
        prior.add_to(trial)
        prior.add_to(head)
    if photos.exclusive:
        trial.familiar = _novelty_cap(backbone, examples, task.fitted).to(world.device)
        head.familiar = _novelty_cap(backbone, examples, everything).to(world.device)
    world.say("Setting templates, thresholds and the calibration.")
    trial_arrays, trial_factors = _template_arrays(trial, examples, task.fitted, options, world)
    means = trial_arrays["means"]
    held = calibration.factors_of(
        partial(critic_batches, trial, examples, world), task.held, means, options.rank
    )
    shared |= calibration.read_out_arrays(held, means, task.truth[task.held], photos.exclusive)
    arrays, factors = _template_arrays(head, examples, everything, options, world)
    arrays, trial_arrays = arrays | shared, trial_arrays | shared

    embedded = cache(lambda number: ranking.embedding(features, photos.photos[number]))

    def embedding_arrays(own: Arrays, numbers: np.ndarray, found: list[Factors]) -> Arrays:
        method, sample = Calibrated.of(own), calibration.sampled(numbers)
        scores = np.array([lift(method.scores(x), task.labels.parents) for x in found])
        embeddings = np.array([*map(embedded, sample)])
        return ranking.embedding_arrays(task, sample, embeddings, scores, options.seed)

    arrays |= embedding_arrays(arrays, everything, factors)
    trial_arrays |= embedding_arrays(trial_arrays, task.fitted, trial_factors)
    encodings = [Encoding(x, embedded(i)) for i, x in zip(task.held, held, strict=True)]
    learned = TrainingResult(task, arrays, trial_arrays, encodings, losses)
    return StructuredNetwork(backbone, head.cpu()), learned


@torch.no_grad()
def _zero_shot(names: np.ndarray, trial: Head, examples: FeatureExamples, world: World) -> ZeroShot:
    """Fit how much the labels' `names` add to the trial head, on the held-out photos."""
    task, summaries, logits = examples.task, [], []
    for batch in in_order(examples, task.held, world):
        summaries.append(batch["summary"].float().cpu())
        logits.append(trial(backbone_output(batch)).logits.cpu())
    return ZeroShot.fit(names, np.vstack(summaries), np.vstack(logits), task.truth[task.held])


def _novelty_cap(backbone: Backbone, examples: FeatureExamples, photos: np.ndarray) -> NoveltyCap:
    """Fit the cap on the logits of photos that are unlike all of these."""
    task, usual = examples.task, torch.zeros(backbone.width)
    # The user's photos cannot tell what others are like. A shipped model on this backbone can.
    for bundle in map(Bundle.find, shipped()):
        if bundle.manifest.backbone.revision == backbone.source.revision:
            usual = torch.tensor(bundle.arrays["embedding_centre"])
    summaries = np.array([examples.features.read(task.photos.photos[i])["summary"] for i in photos])
    familiar = NoveltyCap(backbone.width, task.truth.shape[1])
    familiar.fit(torch.tensor(summaries), torch.tensor(task.truth[photos]), usual)
    return familiar


def _template_arrays(
    head: Head, examples: FeatureExamples, photos: np.ndarray, options: Options, world: World
) -> tuple[Arrays, list[Factors]]:
    critics = partial(critic_batches, head, examples, world)
    return calibration.template_arrays(critics, photos, photos, examples.task.truth, options.rank)
