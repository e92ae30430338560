"""The cache that all collections share: networks assembled for this machine, made once."""

import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from platformdirs import user_cache_path

from codir.errors import Unavailable
from codir.files import replacing
from codir.runtime.bundle import ARRAYS, HUB_WEIGHTS, NETWORK, TOKENIZER, Bundle, sha256
from codir.runtime.hub import download
from codir.runtime.manifest import Backbone

if TYPE_CHECKING:
    import onnx

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("CODIR_CACHE_DIR") or user_cache_path("codir")).expanduser()


def network_file(bundle: Bundle, precision: str, name: str = NETWORK) -> Path:
    """One of the bundle's networks, with all its weights and in `precision`."""

    def assemble(path: Path) -> None:
        from codir.runtime import graphs

        model, checkpoint = _open(bundle, name)
        if checkpoint:
            graphs.assemble(model, checkpoint, precision, path)
        else:
            graphs.save(model, precision, path)

    return once(f"{bundle.manifest.files[name][:24]}-{precision}", name, assemble)


def static_file(bundle: Bundle) -> Path:
    """The bundle's network in static INT8, for one photo at a time. It must have ranges."""

    def assemble(path: Path) -> None:
        from codir.runtime import graphs

        model, checkpoint = _open(bundle, NETWORK)
        graphs.assemble_static(model, checkpoint, bundle.ranges(), path)

    files = bundle.manifest.files
    return once(f"{files[NETWORK][:12]}{files[ARRAYS][:12]}-static", NETWORK, assemble)


def tokenizer_file(bundle: Bundle) -> Path:
    backbone = bundle.manifest.backbone
    if TOKENIZER not in backbone.borrowed:
        return bundle.folder / TOKENIZER
    key = backbone.borrowed[TOKENIZER][:24]
    return once(key, TOKENIZER, lambda path: shutil.copyfile(_borrow(backbone, TOKENIZER), path))


def once(key: str, name: str, make: Callable[[Path], object]) -> Path:
    """The cached file. It appears whole or not at all, with whatever `make` wrote beside it."""
    folder = cache_folder() / "networks" / key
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
            f"Cannot write the model to {folder.parent}: {error.strerror}. "
            "Make room there, or set CODIR_CACHE_DIR to another folder."
        ) from error
    return folder / name


def _open(bundle: Bundle, name: str) -> tuple["onnx.ModelProto", Path | None]:
    """A graph and, if it is thin, the checkpoint that holds its weights."""
    import onnx

    log.info("Preparing %s of '%s' for this machine, once.", name, bundle.manifest.name)
    backbone = bundle.manifest.backbone
    checkpoint = _borrow(backbone, HUB_WEIGHTS) if HUB_WEIGHTS in backbone.borrowed else None
    return onnx.load(bundle.folder / name, load_external_data=False), checkpoint


def _borrow(backbone: Backbone, name: str) -> Path:
    advice = (
        f"It is needed only once: connect and try again, copy {cache_folder() / 'networks'} from a "
        "machine that has run this model, or pass --model a self-contained bundle from "
        "`codir export`."
    )
    for again in (False, True):  # The second time replaces a damaged copy in the hub's own cache.
        found = download(backbone.name, backbone.revision, name, advice, again)
        if sha256(found) == backbone.borrowed[name]:
            return found
    raise Unavailable(
        f"{name} of {backbone.name} is not the file that this model was trained with. "
        "Check any proxy or mirror between here and huggingface.co."
    )
