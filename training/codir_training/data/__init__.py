"""Labelled photos, from the forms that users keep them in."""

from pathlib import Path

from codir.errors import InvalidInput
from codir_training.data.coco import find_annotations, read_coco
from codir_training.data.own import read_folders, read_list
from codir_training.data.photos import PhotoSet


def read_photos(source: Path, split: str | None = None, purpose: str = "train") -> PhotoSet:
    """Read a COCO-format set, a folder per class, or a table of files and their labels.

    Without `split`, a COCO set gives its training split, or its test split if `purpose` is "test".
    """
    if not source.exists():
        raise InvalidInput(f"There is no file or folder at {source}.")
    if annotations := find_annotations(source, split, purpose):
        return read_coco(annotations)
    if split:
        raise InvalidInput(f"--split is for COCO-format sets, and {source} is not one.")
    return read_folders(source) if source.is_dir() else read_list(source)
