"""Where pretrained weights come from: the Hugging Face hub at a fixed revision, or a folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from huggingface_hub import hf_hub_download

from codir.errors import InvalidInput, Unavailable
from codir.runtime.bundle import HUB_WEIGHTS, sha256

_ON_THE_HUB = {
    "dinov2-small": ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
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
                "with a DINOv2 model saved by transformers. ResNets and Inception "
                "need --recipe paper."
            )
        return cls(folder.name, sha256(folder / HUB_WEIGHTS), folder)

    def file(self, name: str) -> Path:
        if self.folder:
            return self.folder / name
        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except Exception as error:  # The hub's client lets its transport's own errors through.
            raise Unavailable(
                f"Cannot download {name} of {self.name} from huggingface.co "
                f"({type(error).__name__}). Connect and try again."
            ) from error

    def load(self, kind: Any) -> Any:
        """A frozen transformers model of this class."""
        from transformers.utils import logging

        logging.disable_progress_bar()
        found = json.loads(self.file("config.json").read_bytes()).get("model_type")
        if found != kind.config_class.model_type:
            raise InvalidInput(f"{self.name} holds a {found} model, and not a {kind.__name__}.")
        return kind.from_pretrained(self.file(HUB_WEIGHTS).parent).eval().requires_grad_(False)
