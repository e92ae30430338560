"""A frozen backbone's output, cached on disk: a file for each copy of each photo."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from codir.runtime.cache import cache_folder
from codir_training.data.photos import Photo
from codir_training.files import file_stamp, fingerprint, replacing
from codir_training.loop import load
from codir_training.networks.frozen import Dinov2
from codir_training.views import View
from codir_training.world import World


@dataclass(frozen=True)
class Features:
    folder: Path
    copies: int
    size: int
    grid: int

    @classmethod
    def of(cls, backbone: Dinov2, copies: int) -> Self:
        name = fingerprint(backbone.source.revision, backbone.size)
        return cls(cache_folder() / "features" / name, copies, backbone.size, backbone.grid)

    def view(self, photo: Photo, copy: int) -> View:
        return View.numbered(copy, zlib.crc32(ascii(photo.path.name).encode()))

    def has(self, photo: Photo) -> bool:
        return not self._missing(photo)

    def read(self, photo: Photo, copy: int = 0) -> dict[str, np.ndarray]:
        """The fields of `Seen`, for one photo."""
        return load_file(self._file(photo, copy))

    def extract(self, backbone: Dinov2, photos: list[Photo], world: World) -> None:
        """Compute whatever is not cached. Each machine fills a cache of its own."""
        share = photos[world.local_rank :: world.local_size]
        wanted = [(i, copy) for i, photo in enumerate(share) for copy in self._missing(photo)]
        size = 128 if world.device.type == "cuda" else 4
        keys = [wanted[at : at + size] for at in range(0, len(wanted), size)]
        if keys:
            backbone.to(world.device)
            batches = zip(keys, load(_Pixels(self, share), keys, world), strict=True)
            for names, batch in world.track(batches, "Looking at photos", len(keys)):
                with torch.inference_mode(), world.autocast():
                    seen = backbone(batch["pixels"])._asdict()
                stored = {k: x.half().cpu().contiguous().numpy() for k, x in seen.items()}
                for row, (i, copy) in enumerate(names):
                    with replacing(self._file(share[i], copy)) as path:
                        save_file({k: x[row] for k, x in stored.items()}, path)
            backbone.cpu()
        world.wait_for_all()

    def _missing(self, photo: Photo) -> list[int]:
        return [copy for copy in range(self.copies) if not self._file(photo, copy).exists()]

    def _file(self, photo: Photo, copy: int) -> Path:
        name = fingerprint(*file_stamp(photo.path) or ())
        return self.folder / name[:2] / f"{name}-{copy}.safetensors"


@dataclass(frozen=True)
class _Pixels:
    features: Features
    photos: list[Photo]

    def __call__(self, i: int, copy: int | None) -> dict[str, np.ndarray]:
        view = self.features.view(self.photos[i], copy or 0)
        return {"pixels": view.pixels(self.photos[i].open(), self.features.size)}
