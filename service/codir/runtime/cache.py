"""The cache that all collections share: networks assembled for this machine, made once."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from codir.errors import Unavailable
from codir.runtime.bundle import HUB_WEIGHTS, NETWORK, Bundle, sha256
from codir.runtime.manifest import Backbone

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("CODIR_CACHE_DIR") or user_cache_path("codir")).expanduser()


def network_file(bundle: Bundle, precision: str) -> Path:
    """The bundle's network, with all its weights and in `precision`."""
    backbone = bundle.manifest.backbone

    def assemble(path: Path) -> None:
        import onnx

        from codir.runtime import graphs

        log.info("Preparing the model '%s' for this machine, once.", bundle.manifest.name)
        model = onnx.load(bundle.folder / NETWORK, load_external_data=False)
        if HUB_WEIGHTS in backbone.borrowed:
            graphs.fill(model, _download(backbone, HUB_WEIGHTS))
        graphs.save(model, precision, path)

    return _once(f"{bundle.manifest.files[NETWORK][:24]}-{precision}.onnx", assemble)


def _once(name: str, make: Callable[[Path], object]) -> Path:
    """The cached file of this name. It appears whole or not at all, whatever cuts `make` short."""
    path = cache_folder() / "networks" / name
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                partial = path.with_stem(f"{path.stem}.partial")
                make(partial)
                with partial.open("rb+") as file:
                    os.fsync(file.fileno())
                partial.replace(path)
    except OSError as error:
        raise Unavailable(
            f"Cannot write the model to {path.parent}: {error.strerror}. "
            "Make room there, or set CODIR_CACHE_DIR to another folder."
        ) from error
    return path


def _download(backbone: Backbone, name: str) -> Path:
    import huggingface_hub as hub

    wanted: dict[str, Any] = {
        "repo_id": backbone.name,
        "filename": name,
        "revision": backbone.revision,
    }
    # A second, forced download replaces a damaged copy in the hub's own cache.
    for force in (False, True):
        try:
            if force or not hub.try_to_load_from_cache(**wanted):
                # This fails at once without a network, where a download retries for half a minute.
                hub.get_hf_file_metadata(hub.hf_hub_url(**wanted))
            found = hub.hf_hub_download(**wanted, force_download=force)
        except Exception as error:  # The hub's client lets its transport's own errors through.
            raise Unavailable(
                f"Cannot download {name} of {backbone.name} from huggingface.co "
                f"({type(error).__name__}). It is needed only once: connect and try again, copy "
                f"{cache_folder() / 'networks'} from a machine that has run this model, or pass "
                "--model a self-contained bundle from `codir export`."
            ) from error
        if sha256(Path(found)) == backbone.borrowed[name]:
            return Path(found)
    raise Unavailable(
        f"{name} of {backbone.name} is not the file that this model was trained with. "
        "Check any proxy or mirror between here and huggingface.co."
    )
