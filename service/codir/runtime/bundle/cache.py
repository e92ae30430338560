"""The cache that all collections share: downloads, and networks assembled from them once."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from codir.errors import Unavailable
from codir.files import replacing
from codir.runtime.bundle.files import ARRAYS, HUB_WEIGHTS, NETWORK, TOKENIZER, Bundle, sha256
from codir.runtime.bundle.hub import HubFile
from codir.runtime.bundle.manifest import Backbone, Precision

log = logging.getLogger(__name__)

# Static INT8 needs a bundle with ranges, and takes one photo at a time.
Arithmetic = Precision | Literal["static-int8"]


@dataclass(frozen=True)
class Cache:
    folder: Path

    def network(self, bundle: Bundle, precision: Arithmetic, name: str = NETWORK) -> Path:
        """One of the bundle's networks, with all its weights and in `precision`."""

        def assemble(path: Path) -> None:
            from codir.runtime.bundle import graphs

            log.info("Preparing %s of '%s' for this machine, once.", name, bundle.manifest.name)
            backbone = bundle.manifest.backbone
            thin = HUB_WEIGHTS in backbone.borrowed
            checkpoint = self._borrow(backbone, HUB_WEIGHTS) if thin else None
            graphs.assemble(bundle.folder / name, checkpoint, precision, bundle.ranges, path)

        files = bundle.manifest.files
        if precision == "static-int8":  # It depends on the ranges too.
            return self.once(f"{files[name][:12]}{files[ARRAYS][:12]}-static", name, assemble)
        return self.once(f"{files[name][:24]}-{precision}", name, assemble)

    def tokenizer(self, bundle: Bundle) -> Path:
        backbone = bundle.manifest.backbone
        if TOKENIZER not in backbone.borrowed:
            return bundle.folder / TOKENIZER

        def copy(path: Path) -> None:
            shutil.copyfile(self._borrow(backbone, TOKENIZER), path)

        return self.once(backbone.borrowed[TOKENIZER][:24], TOKENIZER, copy)

    def download(self, file: HubFile, again: bool = False) -> Path:
        """`again` replaces a damaged copy."""
        return file.fetch(self.folder / "downloads", again)

    def once(self, key: str, name: str, make: Callable[[Path], object]) -> Path:
        """The cached file. It appears whole or not at all, with whatever `make` wrote beside it."""
        folder = self.folder / "networks" / key
        if (folder / name).exists():
            return folder / name
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not (folder / name).exists():
                    with replacing(folder) as draft:
                        draft.mkdir()
                        make(draft / name)
                        for file in draft.iterdir():  # ONNX keeps its weights from other users.
                            shutil.copymode(draft / name, file)
        except OSError as error:
            raise Unavailable(
                f"Cannot write the model to {self.folder}: {error.strerror}. "
                "Make room there, or set CODIR_CACHE_DIR to another folder."
            ) from error
        return folder / name

    def _borrow(self, backbone: Backbone, name: str) -> Path:
        file = HubFile(backbone.name, backbone.revision or "main", name)
        for again in (False, True):
            try:
                found = self.download(file, again)
            except Unavailable as error:
                raise Unavailable(
                    f"{error} A self-contained bundle from `codir export` needs no download."
                ) from error
            if sha256(found) == backbone.borrowed[name]:
                return found
        raise Unavailable(
            f"{name} of {backbone.name} is not the file that this model was trained with. "
            "Check any proxy or mirror between here and huggingface.co."
        )
