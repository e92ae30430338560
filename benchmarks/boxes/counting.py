"""What "two dogs" would gain from a network that counts, which codir does not ship.

    codir index COCO/test --data-dir WORK --model accurate
    python -m benchmarks.boxes.counting COCO WORK

A small convolutional head learns from the training boxes, on a photo's patches and a class's heat
map. Its chance of the count is then added to the score of codir's first hits. The weight of that
was chosen on training photos.
"""

import argparse
import random
from pathlib import Path
from statistics import mean

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks.edits.__main__ import QUERIES, average_precision
from benchmarks.edits.library import HITS, Library
from benchmarks.edits.queries import counts
from benchmarks.printing import show
from codir import Gallery
from codir.method.boxes import Box, coverage
from codir.runtime.bundle.files import shipped
from codir_training.data import read_photos
from codir_training.export.bundle import restore
from codir_training.export.checkpoint import Checkpoint
from codir_training.features import Features
from codir_training.world import World

AXES, MOST, BATCH, EPOCHS, CANDIDATES = 256, 4, 32, 6, 200


class Counter(nn.Module):
    """From patches and a class's heat to a map of its density, and logits of 1 to `MOST`."""

    def __init__(self, n_c, grid):
        super().__init__()
        self.grid, self.narrow = grid, nn.Linear(AXES, 30)
        self.near = nn.Conv2d(32, 32, 3, padding=1)
        self.far = nn.Conv2d(32, 32, 3, padding=2, dilation=2)
        self.density, self.count = nn.Conv2d(32, 1, 1), nn.Linear(65, MOST)
        self.prior = nn.Parameter(torch.zeros(n_c, MOST))

    def forward(self, patches, heat, classes):
        gate = heat[..., None] ** 0.25
        narrowed = functional.dropout(self.narrow(patches.float()), 0.2, self.training)
        x = torch.cat([narrowed * gate, gate, heat[..., None]], 2).mT.unflatten(2, (self.grid, -1))
        x = functional.gelu(self.near(x))
        x = x + functional.gelu(self.far(x))
        density = functional.softplus(self.density(x) - 4).flatten(1)
        total = 3 * density.sum(1, keepdim=True).log()
        pooled = torch.cat([x.mean((2, 3)), 0.3 * x.amax((2, 3)), total], 1)
        return density, self.count(pooled) + self.prior[classes]


@torch.no_grad()
def inputs(network, photos):
    """Each photo's patches, whitened and cut to `AXES`, and its heat maps, (n, patches, n_c)."""
    features = Features.of(network.backbone, copies=1)
    features.extract(network.backbone, photos, World())

    def tokens(photo):
        return torch.tensor(features.read(photo)["tokens"]).float()

    sample = torch.cat([tokens(photo)[::3] for photo in photos[:200]])
    variances, axes = torch.linalg.eigh(sample.T.cov())
    centre, whitening = sample.mean(0), (axes * variances**-0.5)[:, -AXES:]
    patches, heat = [], []
    for x in map(tokens, photos):
        attention = network.head.where(x / 2)
        patches.append(((x - centre) @ whitening).half())
        heat.append((attention - attention.amax(0)).exp().half())
    return torch.stack(patches), torch.stack(heat)


def fit(counter, patches, heat, photos, labels):
    examples = []
    for number, photo in enumerate(photos):
        # People are in most photos, and would be most of the examples.
        for label in sorted({*photo.labels} - ({"person"} if number % 3 else set())):
            boxes = [Box(*x[1:]).clipped() for x in photo.boxes if x.label == label]
            if any(box.area > 0.01 for box in boxes):
                covered = [coverage(box, counter.grid).ravel() for box in boxes if box.area]
                density = sum(x / x.sum() for x in covered)
                examples.append((number, labels.row(label), min(len(boxes), MOST) - 1, density))
    numbers, classes, targets, densities = map(
        torch.tensor, map(np.array, zip(*examples, strict=True))
    )
    batches = [x for _ in range(EPOCHS) for x in torch.randperm(len(numbers)).split(BATCH)]
    optimiser = torch.optim.AdamW(counter.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, len(batches))
    for batch in batches:
        own, kinds, wanted = numbers[batch], classes[batch], densities[batch]
        density, logits = counter(patches[own], heat[own, :, kinds].float(), kinds)
        poisson = (density - wanted * density.log()).sum(1) / wanted.sum(1)
        optimiser.zero_grad()
        (functional.cross_entropy(logits, targets[batch]) + poisson.mean()).backward()
        optimiser.step()
        schedule.step()
    return counter.eval()


def learned_chances(library, photos):
    """Return the function from some of the library's rows and a label to each count's chance."""
    network, labels = restore(Checkpoint.load(shipped()["accurate"])), library.model.readout.labels
    patches, heat = inputs(network, photos + library.photos)
    counter = fit(Counter(len(labels.names), network.backbone.grid), patches, heat, photos, labels)

    @torch.no_grad()
    def chances(rows, label):
        own, row = torch.tensor(rows) + len(photos), labels.row(label)
        return counter(patches[own], heat[own, :, row].float(), row)[1].softmax(1).numpy()

    return chances


def scores(library, chances, request, right):
    """The average precision of one query by the text, by the counter, and by both."""
    [(label, phrase)] = request["replace"].items()
    id = library.records[request["id"]].id
    hits = library.gallery.search(id=id, replace={label: phrase}, limit=CANDIDATES).hits
    hits = {library.rows[x.id]: x for x in hits if x.id in library.rows}
    if not hits:
        return [0.0] * 3
    text = np.array([x.score for x in hits.values()])
    sure = np.array([0.5 * library.records[row].labels[label] for row in hits])
    counted = chances([*hits], label)[:, 1 if phrase.startswith("two") else 2]
    orders = (np.array([*hits])[np.argsort(-x)] for x in (text, sure + counted, text + counted))
    return [average_precision(order[:HITS], right) for order in orders]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    torch.manual_seed(0)
    with Gallery.open(args.work) as gallery:
        library, rng = Library(gallery, read_photos(args.coco, purpose="test")), random.Random(0)
        chances = learned_chances(library, read_photos(args.coco).photos)
        queries = list(counts(library, rng))
        queries = rng.sample(queries, min(QUERIES, len(queries)))
        found = zip(*(scores(library, chances, x.request, x.right) for x in queries), strict=True)
        names = "the text, as shipped", "the counter", "both"
        show("Counts", ["by", "mAP@10"], zip(names, map(mean, found), strict=True))


if __name__ == "__main__":
    main()
