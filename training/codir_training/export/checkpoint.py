"""What a run trained, in PyTorch's terms. Export turns it into what the service loads."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from codir.errors import InvalidInput
from codir.files import replacing
from codir.runtime.bundle.manifest import Description
from codir.runtime.bundle.migrations import MANIFEST_FORMAT

CHECKPOINT = "checkpoint.safetensors"


@dataclass(frozen=True, eq=False)
class Checkpoint:
    description: Description
    weights: dict[str, np.ndarray]
    arrays: dict[str, np.ndarray]
    run: str  # The fingerprint of the photos and options that made it.

    def save(self, folder: Path) -> None:
        tensors = {f"weights/{name}": x for name, x in self.weights.items()}
        tensors |= {f"arrays/{name}": x for name, x in self.arrays.items()}
        notes = {"format_version": str(MANIFEST_FORMAT.version), "run": self.run}
        notes["description"] = self.description.model_dump_json()
        with replacing(folder / CHECKPOINT) as path:
            path.write_bytes(save(tensors, notes))

    @classmethod
    def load(cls, folder: Path) -> Self:
        parts: dict[str, dict[str, np.ndarray]] = {"weights": {}, "arrays": {}}
        try:
            with safe_open(folder / CHECKPOINT, "numpy") as file:
                notes = file.metadata()
                for name in file.keys():  # noqa: SIM118 (it is no mapping)
                    part, key = name.split("/", 1)
                    parts[part][key] = file.get_tensor(name)
        except (OSError, SafetensorError) as error:
            raise InvalidInput(
                f"{folder} has no readable {CHECKPOINT}. Name a folder that `codir train` wrote."
            ) from error
        fields = json.loads(notes["description"])
        MANIFEST_FORMAT.migrate(fields, int(notes["format_version"]), f"The model in {folder}")
        return cls(Description.model_validate(fields), **parts, run=notes["run"])
