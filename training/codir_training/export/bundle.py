"""Writing the bundle that the service loads."""

from pathlib import Path

import onnx
import torch
from safetensors.numpy import save
from torch import Tensor, nn
from torch.nn import functional

from codir.errors import InvalidInput
from codir.files import replacing
from codir.runtime.bundle.assembly import GraphMetadata
from codir.runtime.bundle.files import (
    ARRAYS,
    HUB_WEIGHTS,
    MANIFEST,
    NETWORK,
    POOLING_NETWORK,
    TEXT_NETWORK,
    TOKENIZER,
    Bundle,
    sha256,
)
from codir.runtime.bundle.manifest import Manifest
from codir.runtime.bundle.slices import CheckpointSlice
from codir_training.export import graphs
from codir_training.export.checkpoint import CHECKPOINT, Checkpoint
from codir_training.networks.backbones import Backbone
from codir_training.networks.dense import DenseNetwork
from codir_training.networks.novelty import NoveltyCap
from codir_training.networks.pooling import Pooling
from codir_training.networks.pretrained import Pretrained
from codir_training.networks.siglip import Siglip, SiglipText
from codir_training.networks.structured import StructuredNetwork
from codir_training.options import Options
from codir_training.recipes import default, paper

RECIPES = {"default": default, "paper": paper}
_TEXTS = ["a dog", "snow", "two cats on a red chair", "a bird at night", "grass"]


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
    """Write a checkpoint's bundle to `out`. A `thin` one leaves out weights it can download."""
    claim(out)
    if (out / CHECKPOINT).exists() and Checkpoint.load(out).run != checkpoint.run:
        raise InvalidInput(f"{out} holds another trained model. Give --out a new or empty folder.")
    description, network = checkpoint.description, restore(checkpoint)
    frozen = network.backbone if isinstance(network, StructuredNetwork) else None
    weights_source = frozen.source if thin and frozen and not frozen.source.folder else None
    int8 = frozen.int8_layers() if frozen else []
    pictures = _pictures(description.image_size)
    files = {NETWORK: _graph(network, {"pixels": pictures}, int8, weights_source)}
    if frozen and description.regions:
        files[POOLING_NETWORK] = _graph(Pooling(frozen), _masked(frozen), [], weights_source)
    borrowed = {HUB_WEIGHTS: sha256(weights_source.checkpoint())} if weights_source else {}
    if isinstance(frozen, Siglip):
        tower, tokenizer = SiglipText(frozen.source), frozen.source.file(TOKENIZER)
        texts = {"tokens": tower.tokens(_TEXTS)}
        files[TEXT_NETWORK] = _graph(tower, texts, tower.int8_layers(), weights_source)
        if weights_source:
            borrowed[TOKENIZER] = sha256(tokenizer)
        else:
            files[TOKENIZER] = tokenizer.read_bytes()
    files[ARRAYS] = save(checkpoint.arrays)

    # Without a manifest nothing is a bundle, so it goes first and comes back last.
    for old in MANIFEST, TEXT_NETWORK, POOLING_NETWORK, TOKENIZER:
        (out / old).unlink(missing_ok=True)
    for name, content in files.items():
        (out / name).write_bytes(content)
    fields = description.model_dump()
    fields["backbone"]["borrowed"] = borrowed
    if weights_source and TEXT_NETWORK in files:
        towers = NETWORK, TEXT_NETWORK
        parts = {name: _slice(files[name], weights_source) for name in towers}
        if POOLING_NETWORK in files:  # Its weights come with the image tower's.
            parts[POOLING_NETWORK] = parts[NETWORK]
        fields["backbone"]["parts"] = parts
    manifest = Manifest(**fields, files={name: sha256(out / name) for name in files})
    with replacing(out / MANIFEST) as path:
        path.write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")
    return Bundle.find(out)


def _graph(
    module: nn.Module,
    inputs: dict[str, Tensor],
    int8: list[nn.Linear],
    weights_source: Pretrained | None,
) -> bytes:
    """Return a module as a checked ONNX graph, without the weights that `weights_source` has."""
    # Checked on a batch of another size than it was traced with, and on other inputs.
    model = graphs.to_onnx(module, {name: x[:2] for name, x in inputs.items()}, int8)
    graphs.check(model, module, {name: x[2:] for name, x in inputs.items()})
    if weights_source:
        graphs.make_thin(model, weights_source.checkpoint())
    return model.SerializeToString()


def _slice(graph: bytes, weights_source: Pretrained) -> CheckpointSlice:
    """Return the slice of the backbone's checkpoint that a thin graph needs."""
    externals = GraphMetadata.read(onnx.load_from_string(graph)).borrowed.values()
    return CheckpointSlice.of(
        weights_source.checkpoint(), [external.tensor for external in externals]
    )


def restore(checkpoint: Checkpoint) -> StructuredNetwork | DenseNetwork:
    """Rebuild the trained network from a checkpoint."""
    options = Options.model_validate(checkpoint.description.training.options)
    network = RECIPES[options.recipe].network(options, len(checkpoint.description.labels))
    if isinstance(network, StructuredNetwork) and "familiar.weight" in checkpoint.weights:
        network.head.familiar = NoveltyCap(
            network.backbone.width, len(checkpoint.description.labels)
        )
    network.trained().load_state_dict({k: torch.tensor(x) for k, x in checkpoint.weights.items()})
    return network


def _masked(backbone: Backbone) -> dict[str, Tensor]:
    """Return random tokens of five photos, and three random masks on each."""
    generator, patches = torch.Generator().manual_seed(0), backbone.grid**2
    return {
        "tokens": torch.randn(5, patches, backbone.width, generator=generator),
        "masks": torch.rand(5, 3, patches, generator=generator).round(),
    }


def _pictures(size: int) -> Tensor:
    """Return five blurs of random colour, (5, size, size, 3)."""
    colours = torch.rand(5, 3, 9, 9, generator=torch.Generator().manual_seed(0))
    blurs = functional.interpolate(colours, size, mode="bilinear")
    return (255 * blurs).byte().permute(0, 2, 3, 1).contiguous()
