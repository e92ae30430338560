"""How often a photo gets the word for its kind or setting, and what words do to COCO's labels.

KINDS has a folder for each set, such as things/ and places/, and in it a folder of photos for each
kind. A kind is known if a label holds the last word of its name. Photos that the data folder holds
already are not read again.
"""

import argparse
import io
import random
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from PIL import Image, ImageDraw, ImageOps

from benchmarks.printing import show
from benchmarks.vocabulary import settings
from codir import Gallery
from codir.gallery import stored_images
from codir.gallery.labels import relabelling
from codir_training.data import read_photos
from codir_training.data.photos import PhotoSet
from codir_training.evaluation.figures import Evaluator

CHECKED, ACROSS, DOWN, SIDE = 200, 8, 5, 220

Shown = dict[str, set[str]]  # Labels by the image's id.


def stored(gallery: Gallery, paths: Iterable[Path]) -> Shown:
    return {x.id or "": {y.label for y in x.labels} for x in gallery.add(list(paths)).results}


def names(kind: str, labels: Iterable[str]) -> bool:
    stems = {word.removesuffix("s") for label in labels for word in label.split()}
    return kind.split()[-1].removesuffix("s") in stems


def kind_row(kinds: dict[str, Shown], labels: list[str]) -> list[object]:
    known = [kind for kind in kinds if names(kind, labels)]
    photos = [x for shown in kinds.values() for x in shown.values()]
    return [
        f"{len(known)} of {len(kinds)}",
        float(mean(mean(names(kind, x) for x in kinds[kind].values()) for kind in known)),
        float(mean(not x for x in photos)),
        float(mean(map(len, photos))),
    ]


def coco_rows(gallery: Gallery, coco: PhotoSet, ids: list[str], others: Iterable[str]):
    """With an explicit threshold, no word drops or brings a label of the model's."""
    parents = {x.name: x.parent for x in coco.labels}

    def own(id: str, threshold: float | None) -> set[str]:
        return {x.label for x in gallery.classify(id=id, threshold=threshold).labels} & {*parents}

    truths = [{*x.labels, *(parents[y] for y in x.labels)} - {None} for x in coco.photos]
    objects = parents.keys() - parents.values()
    for name, threshold in ("the model alone", 0.5), ("with the vocabulary", None):
        pairs = [(own(id, threshold), truth) for id, truth in zip(ids, truths, strict=True)]
        f1 = mean(2 * len(a & b) / max(len(a) + len(b), 1) for a, b in pairs)
        yield [name, float(f1), float(mean(bool(own(id, threshold) & objects) for id in others))]


def search_rows(gallery: Gallery, coco: PhotoSet, ids: list[str]):
    """The figures of `codir evaluate`, without running the network again."""
    with gallery.core.database.read() as records:
        encodings = [stored_images.encoding(records.by_id(id)) for id in ids]
    readout = gallery.core.model.readout
    ours, paper = (Evaluator(readout, coco, encodings, x).figures() for x in (None, "paper"))
    return [[name, float(ours[name]), float(paper[name])] for name in ours]


def write_sheets(gallery: Gallery, shown: Shown, words: set[str], out: Path) -> None:
    """A random sample of the words that were given, each under its photo, to check by eye."""
    given = sorted((id, word) for id, labels in shown.items() for word in labels & words)
    sample = random.Random(0).sample(given, min(CHECKED, len(given)))
    out.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(sample), ACROSS * DOWN):
        sheet = Image.new("RGB", (ACROSS * SIDE, DOWN * (SIDE + 24)), "white")
        for place, (id, word) in enumerate(sample[first : first + ACROSS * DOWN]):
            x, y = place % ACROSS * SIDE, place // ACROSS * (SIDE + 24)
            photo = ImageOps.contain(Image.open(io.BytesIO(gallery.preview(id))), (SIDE - 4, SIDE))
            sheet.paste(photo, (x, y))
            text = f"{first + place + 1} {word}"
            ImageDraw.Draw(sheet).text((x, y + SIDE), text, "black", font_size=18)
        sheet.save(out / f"{first + 1:03}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("kinds", type=Path)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--sheets", type=Path)
    args = parser.parse_args()
    coco = read_photos(args.coco, purpose="test")
    with Gallery.open(args.data_dir, "accurate") as gallery:
        relabelling.finish(gallery.core)
        labels = gallery.labels().labels
        sets = {
            folder.name: {x.name: stored(gallery, x.glob("*.jpg")) for x in folder.iterdir()}
            for folder in sorted(args.kinds.glob("*/"))
        }
        header = ["set", "kinds known", "of their photos, named", "untagged", "labels a photo"]
        rows = ([name, *kind_row(x, [y.label for y in labels])] for name, x in sets.items())
        show("Kinds that COCO has no label for", header, rows)

        added = gallery.add([photo.path for photo in coco.photos]).results
        tagged = [(x, {y.label for y in z.labels}) for x, z in zip(coco.photos, added, strict=True)]
        for title, named in ("Common", settings.COMMON), ("Other", settings.OTHERS):
            known = {x.label: named[x.label] for x in labels if x.label in named}
            show(f"{title} settings", settings.HEADER, settings.rows(known, tagged))
        counts = [len(x) for _, x in tagged]
        show("Labels on a COCO photo", ["mean", "most"], [[float(mean(counts)), max(counts)]])

        things = [id for shown in sets["things"].values() for id in shown]
        header = ["", "tag F1 on COCO", "other things with a COCO object's label"]
        show("COCO's labels", header, coco_rows(gallery, coco, [x.id for x in added], things))
        rows = search_rows(gallery, coco, [x.id for x in added])
        show("The CoDiR labels alone", ["figure", "accurate", "with method=paper"], rows)
        if args.sheets:
            shown = {x.id or "": {y.label for y in x.labels} for x in added}
            shown |= {
                id: x for kinds in sets.values() for y in kinds.values() for id, x in y.items()
            }
            words = {x.label for x in labels if x.origin == "vocabulary"}
            write_sheets(gallery, shown, words, args.sheets)


if __name__ == "__main__":
    main()
