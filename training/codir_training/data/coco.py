"""COCO's format: annotations/instances_SPLIT.json, captions beside it, and photos in SPLIT/."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from codir.errors import InvalidInput
from codir.runtime.bundle.manifest import KnownLabel
from codir.runtime.readout.labels import label_key
from codir_training.data.photos import Box, LabelledPhoto, PhotoSet

_SPLITS = {"train": ("train",), "test": ("test", "val")}


def find_annotations(source: Path, split: str | None, purpose: str) -> Path | None:
    """Return the instances file that `source` is or holds, or None if it is not a COCO set."""
    if source.suffix.lower() == ".json":
        return source
    found = {_split(path): path for path in sorted(source.glob("annotations/instances_*.json"))}
    # Roboflow keeps the annotations in each split's folder.
    found |= {x.parent.name: x for x in sorted(source.glob("*/_annotations.coco.json"))}
    if not found:
        return None
    if split is None:
        usual = [name for start in _SPLITS[purpose] for name in found if name.startswith(start)]
        split = (usual or list(found))[0] if usual or len(found) == 1 else None
    if split not in found:
        raise InvalidInput(f"{source} has the splits {', '.join(found)}. Pick one with --split.")
    return found[split]


def read_coco(path: Path) -> PhotoSet:
    try:
        return _read(path)
    except (ValueError, KeyError, TypeError) as error:
        raise InvalidInput(
            f"{path} or its captions are not in COCO's format ({error!r}). It needs `images`, "
            "`annotations` and `categories`."
        ) from error


def _read(path: Path) -> PhotoSet:
    instances = _load(path)
    names = {category["id"]: category["name"] for category in instances["categories"]}
    objects = defaultdict(list)
    for annotation in instances["annotations"]:
        objects[annotation["image_id"]].append(annotation)
    captions = defaultdict(list)
    if (beside := path.with_name(f"captions_{_split(path)}.json")).is_file():
        for annotation in _load(beside)["annotations"]:
            captions[annotation["image_id"]].append(annotation["caption"])
    folder = _photo_folder(path, [image["file_name"] for image in instances["images"][:100]])

    def photo(image: dict[str, Any]) -> LabelledPhoto:
        found = [(names[x["category_id"]], x.get("bbox")) for x in objects[image["id"]]]
        size = image.get("width"), image.get("height")
        return LabelledPhoto(
            folder / image["file_name"],
            labels=tuple(sorted({name for name, _ in found})),
            captions=tuple(captions[image["id"]]),
            boxes=tuple(_box(name, box, size) for name, box in found if box and all(size)),
        )

    photos = [photo(image) for image in instances["images"]]
    return PhotoSet(path.name, photos, _labels(instances["categories"]))


def _load(path: Path) -> Any:
    # Outlines are most of a full COCO file; dropping them as they are parsed saves gigabytes.
    return json.loads(
        path.read_bytes(), object_hook=lambda x: {k: x[k] for k in x if k != "segmentation"}
    )


def _split(path: Path) -> str:
    return path.stem.removeprefix("instances_")


def _photo_folder(path: Path, files: list[str]) -> Path:
    """Return the usual folder, beside the annotations at `path`, that has most of the `files`."""
    root, split = path.parent.parent, _split(path)
    usual = [root / split, root / "images" / split, root / "images", path.parent / "images"]
    return max([*usual, path.parent, root], key=lambda x: sum((x / f).is_file() for f in files))


def _box(label: str, box: list[float], size: tuple[Any, Any]) -> Box:
    """Convert COCO's left, top, width and height in pixels to shares of the photo's `size`."""
    (left, top, width, height), (across, down) = box, size
    return Box(label, left / across, top / down, (left + width) / across, (top + height) / down)


def _labels(categories: list[dict[str, Any]]) -> list[KnownLabel]:
    """Return the categories, then their supercategories. One that is a category is no group."""
    plain = {label_key(category["name"]): category for category in categories}
    labels, groups = [], {}
    for category in plain.values():
        group = category.get("supercategory") or "none"
        parent = None if label_key(group) in (*plain, "none") else group
        labels.append(KnownLabel(name=category["name"], parent=parent))
        if parent:
            groups[label_key(parent)] = KnownLabel(name=parent)
    return labels + list(groups.values())
