"""`codir train`, `evaluate` and `export`: the only way from the service into PyTorch."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from codir.cli.options import AsJson
from codir.cli.output import print_note, print_table
from codir.errors import Unavailable

Photos = Annotated[
    Path,
    typer.Argument(help="A folder per class, a CSV of files and labels, or a COCO-format set."),
]
Out = Annotated[Path, Option(help="The folder to write the bundle to.", file_okay=False)]
Split = Annotated[str | None, Option(help="Which split of a COCO-format set, such as val2014.")]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], Option(help="Where the network runs.", envvar="CODIR_DEVICE")
]


def train(
    photos: Photos,
    out: Out,
    split: Split = None,
    recipe: Annotated[
        str, Option(help="default (a frozen backbone) or paper (end to end).")
    ] = "default",
    backbone: Annotated[
        str | None,
        Option(
            help="dinov2-small (default), siglip2-base, or a folder with one of their kind; with "
            "the paper's recipe, resnet18 (default), resnet101 or inception_v3."
        ),
    ] = None,
    pretrained: Annotated[bool, Option(help="Start the paper's recipe from ImageNet.")] = True,
    context_from: Annotated[
        str | None,
        Option(
            help="Where the context labels come from: captions, classes, or words, which SigLIP 2 "
            "assigns to photos without captions. Default: words on SigLIP, else captions if any."
        ),
    ] = None,
    environments: Annotated[int | None, Option(help="The paper's n_e. Default: 300.")] = None,
    context_labels: Annotated[int | None, Option(help="The paper's n_l. Default: 300.")] = None,
    most_labels: Annotated[
        int | None, Option(help="The paper's R, the most labels in an environment. Default: 40.")
    ] = None,
    rho: Annotated[float | None, Option(help="The Fisher penalty's weight.")] = None,
    rank: Annotated[int | None, Option(help="The k of the stored factors. Default: 5.")] = None,
    copies: Annotated[
        int | None,
        Option(help="Cached views of a photo: itself, its mirror image, then crops. Default: 2."),
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the photos.")] = None,
    batch_size: Annotated[int | None, Option(help="Over all processes. Default: 64.")] = None,
    learning_rate: Annotated[float | None, Option(help="The peak rate.")] = None,
    image_size: Annotated[int | None, Option(help="In pixels. Default: the backbone's.")] = None,
    keep_patches: Annotated[
        float | None,
        Option(help="The share that goes through all layers. Default: 0.8, and 0.45 on SigLIP."),
    ] = None,
    vocabulary: Annotated[
        bool, Option(help="On SigLIP, also tag with about a thousand everyday words.")
    ] = False,
    keep_network: Annotated[
        bool,
        Option(
            "--keep-network",
            help="Keep the network and the options of the model in --out, and fit only what an "
            "earlier release left out. Its collections then move to it at once.",
        ),
    ] = False,
    seed: Annotated[int, Option(help="Fixes the environments, the split and the order.")] = 0,
    device: Device = "auto",
) -> None:
    """Train a model on labelled photos. After an interruption, the same command carries on."""
    arguments = dict(locals())  # Most of the parameters are options of the same name.
    _require_train_extra()
    from codir_training.data import read_photos
    from codir_training.evaluation.report import REPORT
    from codir_training.options import Options
    from codir_training.run import train as run
    from codir_training.run import update
    from codir_training.world import join

    options = Options.of(
        **{name: arguments[name] for name in arguments.keys() & Options.model_fields}
    )
    with join(device) as world:
        found = read_photos(photos, split)
        bundle = update(found, out, world) if keep_network else run(found, out, options, world)
    if bundle and keep_network:
        print_note(f"Move a collection to it: codir reindex --model {out}")
    elif bundle:
        rows = ([name, f"{value:.3f}"] for name, value in bundle.manifest.scores.items())
        print_table(["figure", f"{bundle.manifest.training.held_out} held out"], rows)
        print_note(f"Report: {out / REPORT}")
        print_note(f"Serve it: codir serve --model {out} --data-dir NEW_FOLDER")


def evaluate(
    photos: Photos,
    model: Annotated[
        str, Option(help="A shipped model's name, or a bundle's folder.", envvar="CODIR_MODEL")
    ] = "small",
    split: Split = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Score a model's tags and searches on labelled photos, by each method that it has."""
    _require_train_extra()
    from codir_training.evaluation.figures import evaluate as run

    results = run(model, photos, split, device)
    if as_json:
        print(json.dumps({method: x.model_dump() for method, x in results.items()}))
        return
    default = next(iter(results.values()))
    print_table(
        ["label", "photos", "precision", "recall", "f1", "average precision"],
        (
            [x.label, str(x.photos)]
            + [f"{value:.2f}" for value in (x.precision, x.recall, x.f1, x.average_precision)]
            for x in default.labels
        ),
    )
    print()
    print_table(
        ["figure", *results],
        ([name, *(f"{x.figures[name]:.3f}" for x in results.values())] for name in default.figures),
    )


def export(
    model: Annotated[
        str, typer.Argument(help="A shipped model's name, or a folder that `codir train` wrote.")
    ],
    out: Out,
) -> None:
    """Write a self-contained bundle, which needs no download, checked against PyTorch."""
    _require_train_extra()
    from codir.runtime.bundle.files import shipped
    from codir_training.export.bundle import export as run
    from codir_training.export.checkpoint import Checkpoint

    run(Checkpoint.load(shipped().get(model, Path(model))), out, thin=False)
    print_note(f"Serve it: codir serve --model {out}")


def _require_train_extra() -> None:
    if not all(map(find_spec, ("torch", "torchvision", "transformers", "onnxscript"))):
        raise Unavailable(
            'This command needs the `train` extra. In a clone of codir: pip install ".[train]"'
        )
