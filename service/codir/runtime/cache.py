"""The cache that all collections share: networks assembled for this machine, made once."""

import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from codir.errors import Unavailable
from codir.files import replacing
from codir.runtime.bundle import HUB_WEIGHTS, NETWORK, TOKENIZER, Bundle, sha256
from codir.runtime.hub import download
from codir.runtime.manifest import Backbone

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("CODIR_CACHE_DIR") or user_cache_path("codir")).expanduser()


def network_file(bundle: Bundle, precision: str, name: str = NETWORK) -> Path:
    """One of the bundle's networks, with all its weights and in `precision`."""
    backbone = bundle.manifest.backbone

    def assemble(path: Path) -> None:
        import onnx

        from codir.runtime import graphs

        log.info("Preparing %s of '%s' for this machine, once.", name, bundle.manifest.name)
        model = onnx.load(bundle.folder / name, load_external_data=False)
        if HUB_WEIGHTS in backbone.borrowed:
            graphs.assemble(model, _borrow(backbone, HUB_WEIGHTS), precision, path)
        else:
            graphs.save(model, precision, path)

    return once(f"{bundle.manifest.files[name][:24]}-{precision}", name, assemble)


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
