"""Whether a head that the shipped network teaches makes up for seeing fewer patches.

    python -m benchmarks.fewer_patches COCO small 0.68

The student starts as the shipped head, and learns to give on the fewer patches what that gives on
its usual ones. All three are scored on the captioned test photos, by their logits alone.
"""

import argparse
import copy
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch.nn import functional

from benchmarks.printing import show
from codir.method.embeddings import centred
from codir.method.vectors import unit
from codir.runtime.bundle.files import Bundle
from codir.runtime.readout.labels import Labels
from codir_training.data import read_photos
from codir_training.evaluation.metrics import photo_f1
from codir_training.export.bundle import restore
from codir_training.export.checkpoint import Checkpoint
from codir_training.features import Features
from codir_training.networks.backbones import frozen_backbone
from codir_training.networks.frozen import BackboneOutput
from codir_training.world import World

BATCH, EPOCHS, LEARNING_RATE = 32, 3, 3e-4


def outputs(backbone, photos):
    """The backbone's output for all the photos, in float16."""
    features = Features.of(backbone, copies=1)
    features.extract(backbone, photos, World())
    read = [features.read(photo) for photo in photos]
    return BackboneOutput(
        *(torch.tensor(np.array([x[name] for x in read])) for name in BackboneOutput._fields)
    )


def some(seen, rows):
    return BackboneOutput(*(x[rows] for x in seen))


@torch.no_grad()
def logits(head, seen, rows):
    return torch.cat([head(some(seen, batch)).logits for batch in rows.split(BATCH)])


def taught(head, seen, rows, targets):
    student = copy.deepcopy(head)
    optimiser = torch.optim.Adam(student.parameters())
    batches = [x for _ in range(EPOCHS) for x in torch.randperm(len(rows)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, len(batches))
    for batch in batches:
        found = student(some(seen, rows[batch])).logits
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(found, targets[batch].sigmoid()).backward()
        optimiser.step()
        schedule.step()
    return student


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("model")
    parser.add_argument("keep", type=float, help="the share of patches that the student keeps")
    parser.add_argument("--photos", type=int, default=1400, help="that the student learns from")
    args = parser.parse_args()
    torch.manual_seed(0)
    bundle, test = Bundle.find(args.model), read_photos(args.coco, purpose="test")
    network, labels = restore(Checkpoint.load(bundle.folder)), Labels(bundle.manifest.labels)
    captioned = [bool(x.captions) for x in test.photos]
    truth = test.truth(labels)[captioned]
    photos = read_photos(args.coco).photos[: args.photos] + [x for x in test.photos if x.captions]
    learned, scored = torch.arange(len(photos)).split([len(photos) - len(truth), len(truth)])
    quick = frozen_backbone(bundle.manifest.training.options["backbone"], keep=args.keep)
    usual, fewer = outputs(network.backbone, photos), outputs(quick, photos)
    student = taught(network.head, fewer, learned, logits(network.head, usual, learned))
    objects, arrays = ~labels.is_group & truth.any(axis=0), bundle.arrays

    def embeddings(seen):
        return centred(unit(seen.summary[scored].float().numpy()), arrays["embedding_centre"])

    def row(name, head, seen):
        odds = logits(head, seen, scored)
        scores = (arrays["slope"].item() * odds + torch.tensor(arrays["bias"])).sigmoid().numpy()
        return [
            name,
            float(photo_f1(scores > arrays["cut"], truth).mean()),
            float(average_precision_score(truth[:, objects], scores[:, objects])),
            float(np.vecdot(embeddings(seen), embeddings(usual)).mean()),
        ]

    rows = [
        row(f"as shipped, {network.backbone.keep}", network.head, usual),
        row(f"{args.keep}, the shipped head", network.head, fewer),
        row(f"{args.keep}, a taught head", student, fewer),
    ]
    show(args.model, ["patches kept", "tag F1", "mAP", "cosine of the centred embeddings"], rows)


if __name__ == "__main__":
    main()
