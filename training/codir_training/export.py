"""Writing the bundle that the service loads."""

from pathlib import Path

import onnx
import torch
from safetensors.numpy import save
from torch.nn import functional

from codir.errors import InvalidInput
from codir.runtime.bundle import ARRAYS, HUB_WEIGHTS, MANIFEST, NETWORK, Bundle, sha256
from codir.runtime.manifest import Manifest
from codir_training import graphs
from codir_training.checkpoint import CHECKPOINT, Checkpoint
from codir_training.files import replacing
from codir_training.networks.dense import DenseNetwork
from codir_training.networks.structured import StructuredNetwork
from codir_training.options import Options
from codir_training.recipes import default, paper

RECIPES = {"default": default, "paper": paper}


def claim(out: Path) -> None:
    """Make sure that writing a bundle to `out` can work, and destroys nothing but an older one."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput(f"Cannot make the folder {out}: {error.strerror}.") from error
    files = {path.name for path in out.iterdir() if not path.name.startswith(".")}
    if files and not files & {CHECKPOINT, ARRAYS}:
        raise InvalidInput(f"{out} holds other files. Give --out a new or empty folder.")


def export(checkpoint: Checkpoint, out: Path, thin: bool) -> Bundle:
    """A thin bundle leaves out the weights that it can download; one with none is whole anyway."""
    claim(out)
    description, network = checkpoint.description, _restore(checkpoint)
    frozen = network.backbone if isinstance(network, StructuredNetwork) else None
    # Checked on a batch of another size than it was traced with, and on other pictures.
    traced, checked = _pictures(description.image_size).split([2, 3])
    model = graphs.to_onnx(network, "pixels", traced, frozen.int8_layers() if frozen else [])
    graphs.check(model, network, checked)

    borrowed = {}
    if thin and frozen and not frozen.source.folder:
        weights = frozen.source.file(HUB_WEIGHTS)
        borrowed[HUB_WEIGHTS] = sha256(weights)
        graphs.make_thin(model, weights)

    # Without a manifest nothing is a bundle, so it goes first and comes back last.
    (out / MANIFEST).unlink(missing_ok=True)
    onnx.save(model, out / NETWORK)
    (out / ARRAYS).write_bytes(save(checkpoint.arrays))  # save_file would hide it from other users.
    fields = description.model_dump()
    fields["backbone"]["borrowed"] = borrowed
    manifest = Manifest(**fields, files={name: sha256(out / name) for name in (NETWORK, ARRAYS)})
    with replacing(out / MANIFEST) as path:
        path.write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")
    return Bundle.find(out)


def _restore(checkpoint: Checkpoint) -> StructuredNetwork | DenseNetwork:
    options = Options.model_validate(checkpoint.description.training.options)
    network = RECIPES[options.recipe].network(options, len(checkpoint.description.labels))
    network.trained().load_state_dict({k: torch.tensor(x) for k, x in checkpoint.weights.items()})
    return network


def _pictures(size: int) -> torch.Tensor:
    """Five blurs of random colour, (5, size, size, 3)."""
    colours = torch.rand(5, 3, 9, 9, generator=torch.Generator().manual_seed(0))
    blurs = functional.interpolate(colours, size, mode="bilinear")
    return (255 * blurs).byte().permute(0, 2, 3, 1).contiguous()
