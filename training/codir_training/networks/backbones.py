"""Choosing a frozen backbone by its name or folder."""

import json

from codir.errors import InvalidInput
from codir_training.networks.dinov2 import Dinov2
from codir_training.networks.pretrained import Pretrained
from codir_training.networks.siglip import Siglip

Backbone = Dinov2 | Siglip

KEPT_PATCHES = 0.8  # Fewer are faster, and cost accuracy that training does not win back.


def frozen_backbone(name: str, size: int | None = None, keep: float | None = None) -> Backbone:
    source = Pretrained.find(name)
    kind = json.loads(source.file("config.json").read_bytes()).get("model_type")
    if kind == "dinov2":
        return Dinov2(source, size, keep or KEPT_PATCHES)
    if kind != "siglip":
        raise InvalidInput(f"{name} holds a {kind} model. Only DINOv2 and SigLIP can be used.")
    if keep not in (None, 1):
        raise InvalidInput("SigLIP keeps all its patches. Leave out --keep-patches.")
    return Siglip(source, size)
