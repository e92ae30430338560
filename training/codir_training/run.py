"""One training run, from labelled photos to a bundle and its report."""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from codir.errors import InvalidInput
from codir.runtime.bundle.files import HUB_WEIGHTS, Bundle
from codir.runtime.bundle.manifest import Backbone, Description, Environments, Ranking, Training
from codir.runtime.readout.readout import Readout
from codir.runtime.readout.vocabulary import WORD_EMBEDDINGS
from codir.settings import Settings
from codir_training import regions
from codir_training.data.photos import PhotoSet
from codir_training.evaluation.figures import Evaluator
from codir_training.evaluation.report import REPORT, write_report
from codir_training.export import ranges
from codir_training.export.bundle import RECIPES, claim, export
from codir_training.export.checkpoint import CHECKPOINT, Checkpoint
from codir_training.networks.dense import DenseNetwork
from codir_training.networks.structured import StructuredNetwork
from codir_training.options import Options
from codir_training.recipes import TrainingResult
from codir_training.stamps import file_stamp, fingerprint
from codir_training.vocabulary import building
from codir_training.world import World

# Chosen on held-out photos of COCO's training split.
_BY_EMBEDDING = Ranking(space="look", context=0.5, group_weight=0.5)
_BY_LABELS = Ranking(space="labels", context=0.1, push=0.6, group_weight=0.5)
_WORDS = 5.0


def train(photos: PhotoSet, out: Path, options: Options, world: World) -> Bundle | None:
    """Train and export a model, resuming an interrupted run. Only the first process gets it."""
    if options.vocabulary:
        building.check(options)
    claim(out)
    run = _fingerprint(photos, options)
    progress = Settings.read().cache_dir / "runs" / run
    done = world.rank == 0 and (out / CHECKPOINT).exists() and Checkpoint.load(out).run == run
    if world.from_first(done):
        world.say(f"{out} is already trained like this. Delete it to train again.")
    elif result := RECIPES[options.recipe].learn(photos, options, world, progress):
        network, learned = result
        _finish(network, learned, options, out, run, world)
    if world.rank > 0:
        return None
    shutil.rmtree(progress, ignore_errors=True)
    return _complete(Checkpoint.load(out), photos, out, world)


def update(photos: PhotoSet, out: Path, world: World) -> Bundle | None:
    """Give the model in `out` what an earlier release did not fit, and keep its network.

    So a collection moves to it without reading its photos again.
    """
    checkpoint = Checkpoint.load(out)
    if not regions.can_have_regions(checkpoint):
        raise InvalidInput(
            f"The network in {out} is of the paper's recipe or of release 0.1, and cannot pool "
            "a box. Train anew with the default recipe, without --keep-network."
        )
    return _complete(checkpoint, photos, out, world) if world.rank == 0 else None


def _complete(checkpoint: Checkpoint, photos: PhotoSet, out: Path, world: World) -> Bundle:
    """Fit what a box needs, unless the checkpoint has it, and export the bundle."""
    if regions.can_have_regions(checkpoint) and not checkpoint.description.regions:
        world.say("Fitting what a search by a box needs.")
        checkpoint = regions.with_regions(checkpoint, photos, World(world.device))
        checkpoint.save(out)
    world.say("Exporting to ONNX, and checking it against PyTorch.")
    return export(checkpoint, out, thin=True)


def _fingerprint(photos: PhotoSet, options: Options) -> str:
    files = [(file_stamp(x.path), x.labels, x.captions, x.boxes) for x in photos.photos]
    own_backbone = file_stamp(Path(options.backbone, HUB_WEIGHTS))
    labels = [x.model_dump() for x in photos.labels]
    return fingerprint(files, labels, own_backbone, options.model_dump())


def _finish(
    network: StructuredNetwork | DenseNetwork,
    learned: TrainingResult,
    options: Options,
    out: Path,
    run: str,
    world: World,
) -> None:
    """Score the held-out photos, then write the checkpoint and the report."""
    weights = {k: x.contiguous().numpy() for k, x in network.trained().state_dict().items()}
    arrays = {k: _compact(x) for k, x in learned.arrays.items()}
    description = describe(network, learned, options, out.resolve().name)
    task = learned.task
    held = replace(task.photos, photos=[task.photos.photos[i] for i in task.held])
    evaluation = Evaluator(Readout(description, learned.trial_arrays), held, learned.trial, None)
    if options.vocabulary:
        facets, arrays[WORD_EMBEDDINGS] = building.build(options, task.photos, world)
        description = description.model_copy(update={"vocabulary": facets})
    identity = _identity(description, weights | arrays)
    known = {"id": identity, "encoder_id": identity, "scores": evaluation.figures()}
    description = description.model_copy(update=known)
    if isinstance(network, StructuredNetwork):
        arrays |= ranges.measure(network.backbone, task.photos.photos, world)
    Checkpoint(description, weights, arrays, run).save(out)
    # A bundle is passed on, so the user's photos and their names stay out of it.
    write_report(out / REPORT, description, evaluation.tagging, None, learned.losses)
    private = Settings.read().cache_dir / "reports" / f"{identity}.html"
    private.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_report(private, description, evaluation.tagging, held.photos, learned.losses)
    world.say(f"The report with pictures of the worst mistakes: {private}")


def _compact(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, np.float16 if array.dtype == np.float16 else np.float32)


def describe(
    network: StructuredNetwork | DenseNetwork, learned: TrainingResult, options: Options, name: str
) -> Description:
    """Return a trained model's description, as yet without its id and scores."""
    task, arrays = learned.task, learned.arrays
    if structured := isinstance(network, StructuredNetwork):
        source = network.backbone.source
        backbone = Backbone(name=source.name, revision=source.revision)
        # Spelled out, so that a later export does not depend on that release's defaults.
        options = options.model_copy(update={"keep_patches": network.backbone.keep})
    else:
        backbone = Backbone(name=options.backbone)
    text, ranking = "label_meanings" in arrays, _BY_EMBEDDING if structured else _BY_LABELS
    if text:
        # A centred embedding is stretched from this length to 1.
        distance = np.sqrt(1 - arrays["embedding_centre"] @ arrays["embedding_centre"])
        ranking = ranking.model_copy(update={"words": round(_WORDS * float(distance), 2)})
    return Description(
        id="",
        encoder_id="",
        name=name,
        labels=task.photos.labels,
        exclusive=task.photos.exclusive,
        methods=["calibrated", "paper"] if structured else ["paper"],
        default_method="calibrated" if structured else "paper",
        heatmaps=structured,
        text=text,
        image_size=network.size,
        rank=min(options.rank, *arrays["means"].shape),
        vector_size=len(arrays["signs"]) if structured else len(task.photos.labels) + 1,
        ranking=ranking,
        environments=Environments(
            count=options.environments,
            most_labels=min(options.most_labels, len(task.context.labels)),
            source=task.context.source,
            labels=task.context.labels,
        ),
        backbone=backbone,
        training=Training(
            data=task.photos.name,
            images=len(task.truth),
            held_out=len(task.held),
            options=options.model_dump() | {"image_size": network.size},
        ),
        scores={},
    )


def _identity(description: Description, tensors: dict[str, np.ndarray]) -> str:
    """Return an encoder's id: a hash of all that its records depend on."""
    answers = {"labels", "exclusive", "image_size", "rank", "ranking"}
    answers |= {"vocabulary"} if description.vocabulary else set()
    digest = hashlib.sha256(description.model_dump_json(include=answers).encode())
    digest.update(str(description.backbone.revision).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()[:16]
