"""Score searches by a box beside a crop's, and the boxes that the model draws.

    codir index COCO/test --data-dir WORK --model accurate
    python -m benchmarks.boxes COCO WORK

A search is scored by mAP@10 among the captioned photos. Its box is around an object that fills 2 to
20% of the photo, and a hit is right if it has that kind of object.
"""

import argparse
from pathlib import Path

from benchmarks.boxes.measures import drawn_rows, search_scores
from benchmarks.edits.library import Library
from benchmarks.printing import show
from codir import Gallery
from codir_training.data import read_photos


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--photos", type=int, default=400, help="on which boxes are drawn")
    args = parser.parse_args()
    with Gallery.open(args.work) as gallery:
        library = Library(gallery, read_photos(args.coco, args.split, purpose="test"))
        things = [x for x in library.objects if x != "person"]
        show("Search", ["query", "queries", "mAP@10"], search_scores(library, things, 3))
        header = ["present labels", "number", "centre on a true object", "overlap (IoU)"]
        show("Boxes drawn", header, drawn_rows(library, args.photos))


if __name__ == "__main__":
    main()
