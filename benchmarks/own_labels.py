"""Own labels from a folder per class: how long `codir train` takes, and how well its model serves.

    python -m benchmarks.own_labels COCO [--photos 20] [--labels dog cat ...] [--kinds KINDS]

The folders are filled from COCO's training split, and the new photos come from its test split. A
photo counts for a label when it shows that one, at some size, and none of the others. Strangers are
the first 300 test photos that show none of the labels, and half of the photos under KINDS.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

from codir_training.data import read_photos
from tests.serving import codir, serving

SMALLEST = 0.05  # Of the photo. Nobody would file it under an object smaller than this.


def photos_by_label(coco: Path, purpose: str, labels: list[str]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {label: [] for label in labels}
    for photo in read_photos(coco, purpose=purpose).photos:
        shown = [x for x in photo.boxes if x.label in labels]
        sizes = [(x.right - x.left) * (x.bottom - x.top) for x in shown]
        if len({x.label for x in shown}) == 1 and max(sizes) >= SMALLEST:
            found[shown[0].label].append(photo.path)
    return found


def strangers(coco: Path, kinds: Path | None, labels: list[str]) -> dict[str, list[Path]]:
    photos = read_photos(coco, purpose="test").photos
    found = {"coco": [x.path for x in photos if not {*x.labels} & {*labels}][:300]}
    return found | ({"kinds": sorted(kinds.rglob("*.jpg"))[::2]} if kinds else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--photos", type=int, default=20)
    parser.add_argument("--labels", nargs="+", default=["dog", "cat", "horse", "bus", "pizza"])
    parser.add_argument("--kinds", type=Path, help="A folder of photos of other things")
    args = parser.parse_args()
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        os.environ["CODIR_CACHE_DIR"] = str(root / "cache")
        for label, paths in photos_by_label(args.coco, "train", args.labels).items():
            (root / "photos" / label).mkdir(parents=True)
            for path in paths[: args.photos]:
                shutil.copy(path, root / "photos" / label)
        start = time.monotonic()
        codir("train", root / "photos", "--out", root / "model").check_returncode()
        figures["train_seconds"] = round(time.monotonic() - start)

        with serving(root / "data", root / "model") as service:
            truth, right = {}, []
            for label, paths in photos_by_label(args.coco, "test", args.labels).items():
                for path in paths:
                    sent = service.http.post("/images", files={"files": path.read_bytes()})
                    (stored,) = sent.json()["results"]
                    truth[stored["id"]] = label
                    right.append([x["label"] for x in stored["labels"]] == [label])
            swapped = []
            for image, old in truth.items():
                new = args.labels[args.labels.index(old) - 1]
                query = {"id": image, "replace": old, "with": new, "strict": "false", "limit": 1}
                (hit,) = service.http.post("/search", params=query).json()["hits"]
                swapped.append(truth[hit["id"]] == new)
            for name, paths in strangers(args.coco, args.kinds, args.labels).items():
                answers = [service.http.post("/classify", content=x.read_bytes()) for x in paths]
                labelled = sum(bool(x.json()["labels"]) for x in answers)
                figures[f"{name}_strangers_labelled"] = round(labelled / len(paths), 3)
    figures["new_photos"] = len(right)
    figures["exactly_right"] = round(sum(right) / len(right), 3)
    figures["unfiltered_swap_precision"] = round(sum(swapped) / len(swapped), 3)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
