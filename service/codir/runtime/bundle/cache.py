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
from codir.runtime.bundle.parts import Part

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
            checkpoint = self._borrow(backbone, HUB_WEIGHTS, _part(bundle, name)) if thin else None
            graphs.assemble(bundle.folder / name, checkpoint, precision, bundle.ranges, path)

        return self.once(_key(bundle, precision, name), name, assemble)

    def has_network(self, bundle: Bundle, precision: Arithmetic, name: str) -> bool:
        return (self.folder / "networks" / _key(bundle, precision, name) / name).exists()

    def progress(self, bundle: Bundle, name: str) -> tuple[int, int]:
        """How many bytes of a network's borrowed weights are here, and their number or 0."""
        if not (part := _part(bundle, name)):
            return 0, 0
        file = _hub_file(bundle.manifest.backbone, HUB_WEIGHTS)
        return file.bytes_here(self.folder / "downloads", part), part.size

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

    def _borrow(self, backbone: Backbone, name: str, part: Part | None = None) -> Path:
        """The checked file, or just its `part` where that saves a download."""
        file = _hub_file(backbone, name)
        for again in (False, True):
            try:
                piece = part and file.fetch_part(self.folder / "downloads", part, again)
                found = piece or self.download(file, again)
            except Unavailable as error:
                raise Unavailable(
                    f"{error} A self-contained bundle from `codir export` needs no download."
                ) from error
            if sha256(found) == (part.sha256 if part and piece else backbone.borrowed[name]):
                return found
        raise Unavailable(
            f"{name} of {backbone.name} is not the file that this model was trained with. "
            "Check any proxy on the way, and the mirror in HF_ENDPOINT if that is set."
        )


def _key(bundle: Bundle, precision: Arithmetic, name: str) -> str:
    files = bundle.manifest.files
    if precision == "static-int8":  # It depends on the ranges too.
        return f"{files[name][:12]}{files[ARRAYS][:12]}-static"
    return f"{files[name][:24]}-{precision}"


def _hub_file(backbone: Backbone, name: str) -> HubFile:
    return HubFile(backbone.name, backbone.revision or "main", name)


def _part(bundle: Bundle, network: str) -> Part | None:
    return bundle.manifest.backbone.parts.get(network)
