"""Adding to a trained model what a box needs. No stored record depends on it."""

import hashlib
from dataclasses import replace

import numpy as np
import torch

from codir.errors import InvalidInput
from codir.method.boxes import Box, coverage
from codir.runtime.pooling import REGION_CENTRE
from codir_training.data.photos import LabelledPhoto, PhotoSet
from codir_training.export.checkpoint import Checkpoint
from codir_training.features import Features
from codir_training.networks.backbones import Backbone, frozen_backbone
from codir_training.networks.pooling import Pooling
from codir_training.options import Options
from codir_training.world import World

_MOST_PHOTOS = 400
_BOXES = 4  # On each photo. They are random, so the photos need none of their own.
_SIDES = 0.15, 0.5


def can_have_regions(checkpoint: Checkpoint) -> bool:
    """Return whether a model has patches to pool, and searches by embedding."""
    return checkpoint.description.heatmaps and checkpoint.description.ranking.space == "look"


def with_regions(checkpoint: Checkpoint, photos: PhotoSet, world: World) -> Checkpoint:
    """Return a checkpoint with the centre that lets a part of a photo compare with photos."""
    description = checkpoint.description
    options = Options.model_validate(description.training.options)
    backbone = frozen_backbone(options.backbone, options.image_size, options.keep_patches)
    features = Features.of(backbone, copies=1)
    spread = photos.photos[:: len(photos.photos) // _MOST_PHOTOS + 1]
    if not (sample := [x for x in spread if features.has(x) or _is_readable(x)]):
        raise InvalidInput(f"None of the photos in {photos.name} can be read.")
    features.extract(backbone, sample, world)

    centre = _centre(backbone, features, sample, options.seed)
    id = hashlib.sha256(description.encoder_id.encode() + centre.tobytes()).hexdigest()[:16]
    description = description.model_copy(update={"id": id, "regions": True})
    arrays = checkpoint.arrays | {REGION_CENTRE: centre}
    return replace(checkpoint, description=description, arrays=arrays)


def _is_readable(photo: LabelledPhoto) -> bool:
    try:
        photo.open()
    except InvalidInput:
        return False
    return True


@torch.inference_mode()
def _centre(
    backbone: Backbone, features: Features, photos: list[LabelledPhoto], seed: int
) -> np.ndarray:
    """Return the mean embedding of random boxes on the `photos`, (width,)."""
    rng, pooling, pooled = np.random.default_rng(seed), Pooling(backbone), []
    for photo in photos:
        sizes = rng.uniform(*_SIDES, (_BOXES, 2))
        corners = rng.uniform(0, 1 - sizes)
        masks = [coverage(Box(*x), backbone.grid) for x in np.hstack([corners, corners + sizes])]
        tokens = torch.tensor(features.read(photo)["tokens"]).float()
        pooled.append(pooling(tokens[None], torch.tensor(np.array(masks)).flatten(1)[None]))
    return torch.cat([x["regions"][0] for x in pooled]).mean(0).numpy()
