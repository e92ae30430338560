"""Where pretrained weights come from: the Hugging Face hub at a fixed revision, or a folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from codir.errors import InvalidInput
from codir.runtime.bundle.cache import Cache
from codir.runtime.bundle.files import HUB_WEIGHTS, sha256
from codir.runtime.bundle.hub import HubFile
from codir.settings import Settings

_ON_THE_HUB = {
    "dinov2-small": ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
    "siglip2-base": ("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"),
}


@dataclass(frozen=True)
class Pretrained:
    name: str
    revision: str  # For a folder, the checksum of its weights.
    folder: Path | None = None

    @classmethod
    def find(cls, backbone: str) -> Self:
        if backbone in _ON_THE_HUB:
            return cls(*_ON_THE_HUB[backbone])
        folder = Path(backbone)
        if not (folder / HUB_WEIGHTS).is_file():
            raise InvalidInput(
                f"There is no backbone '{backbone}'. Use {', '.join(_ON_THE_HUB)}, or a folder "
                "with a DINOv2 or SigLIP model saved by transformers. ResNets and Inception "
                "need --recipe paper."
            )
        return cls(folder.name, sha256(folder / HUB_WEIGHTS), folder)

    def file(self, name: str) -> Path:
        """Return the path of one of the model's files, downloading it if need be."""
        if not self.folder:
            cache = Cache(Settings.read().cache_dir)
            return cache.download(HubFile(self.name, self.revision, name))
        if not (self.folder / name).is_file():
            raise InvalidInput(f"The backbone's folder, {self.folder}, has no {name}.")
        return self.folder / name

    def checkpoint(self) -> Path:
        return self.file(HUB_WEIGHTS)
