"""Everything that a recipe learns from: checked photos, their labels, and the environments."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from joblib import cpu_count

from codir.errors import InvalidInput
from codir.method.environments import environment_mask, sample_environments
from codir.runtime.readout.labels import Labels
from codir_training.data.context import Context, from_captions, from_classes
from codir_training.data.photos import LabelledPhoto, PhotoSet, hold_out
from codir_training.options import Options
from codir_training.world import World

THIN = 10


@dataclass(frozen=True, eq=False)
class Task:
    photos: PhotoSet
    truth: np.ndarray  # (n, n_c)
    context: Context
    members: np.ndarray  # Algorithm 1's V, (n_l, n_e)
    fitted: np.ndarray  # The numbers of the photos to fit on...
    held: np.ndarray  # ...and of those held out.

    @classmethod
    def of(cls, photos: PhotoSet, context: Context, options: Options) -> Self:
        """Hold some photos out and sample the environments. Refuse a set that is too small."""
        truth = photos.truth()
        fitted, held = hold_out(truth, options.seed)
        if not truth[held].any():
            raise InvalidInput(f"There are too few photos to train on. Give each label {THIN}.")
        if not context.known[fitted].any():
            raise InvalidInput(
                "Too few photos have captions. Add some, or use --context-from classes."
            )
        members = sample_environments(
            len(context.labels), options.environments, options.most_labels, options.seed
        )
        return cls(photos, truth, context, members, fitted, held)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.photos.labels)

    @cached_property
    def boxed(self) -> bool:
        """Whether any photo has bounding boxes."""
        return any(photo.boxes for photo in self.photos.photos)

    def targets(self, photo: int) -> dict[str, np.ndarray]:
        """Return one photo's masks from Algorithm 1, and whether its environments are known."""
        return {
            "classes": self.truth[photo].astype(np.float32),
            "environments": environment_mask(self.context.carried[photo], self.members),
            "known": self.context.known[photo],
        }


def given_context(photos: PhotoSet, options: Options) -> Context:
    """Return context labels from the photos' captions where there are any, else their classes."""
    captions = from_captions(photos.photos, options.context_labels)
    if options.context_from == "captions" and not captions.labels:
        raise InvalidInput("These photos have no captions. Use --context-from classes.")
    return (
        captions if captions.labels and options.context_from != "classes" else from_classes(photos)
    )


def check(photos: PhotoSet, world: World, seen: Callable[[LabelledPhoto], bool]) -> PhotoSet:
    """Return the photos that can be read, and report the others and any label with few photos."""

    def problem(photo: LabelledPhoto) -> str | None:
        try:
            if not seen(photo):
                photo.open()
        except InvalidInput as error:
            return str(error)
        return None

    with ThreadPoolExecutor(cpu_count()) as pool:
        found = pool.map(problem, photos.photos)
        problems = list(world.track(found, "Checking photos", len(photos.photos)))
    for message in [*photos.warnings, *(f"Skipped. {x}" for x in problems if x)]:
        world.say(message)
    readable = [x for x, bad in zip(photos.photos, problems, strict=True) if not bad]
    photos = replace(photos, photos=readable)

    for label, count in zip(photos.labels, photos.truth().sum(axis=0), strict=True):
        if count == 0:
            world.say(f"The label '{label.name}' has no readable photo, and is left out.")
        elif count < THIN:
            world.say(f"The label '{label.name}' is thin: {count} photos, where {THIN} are wanted.")
    photos = photos.without_unused_labels()
    if len(photos.labels) < 2:
        raise InvalidInput(
            f"Training needs readable photos of two labels or more, and {photos.name} has "
            f"{len(photos.labels)}."
        )
    return photos
