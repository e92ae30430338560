"""Images as the rows of a CSV file."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from codir.escaping import inert
from codir.gallery.results import StoredImage

OWN_COLUMNS = ("id", "name", "path", "other_paths", "width", "height", "labels")
# Before a metadata key that is also the name of one of those.
PREFIX = "metadata."
FIRST = ("taken_at", "camera", "keywords", "rating", "title", "caption", "latitude", "longitude")
_CHUNK = 2**16


def rows(images: Iterable[StoredImage], keys: Iterable[str]) -> Iterator[str]:
    """Yield the CSV text in pieces, with a column for each of the metadata `keys`."""
    present = set(keys)
    keys = [*(key for key in FIRST if key in present), *sorted(present.difference(FIRST))]
    header = [*OWN_COLUMNS, *(PREFIX * (key in OWN_COLUMNS) + key for key in keys)]
    text = io.StringIO()
    writer = csv.writer(text)
    body = (_row(image, keys) for image in images)
    for row in chain[Sequence[object]]([header], body):
        writer.writerow(inert(cell(value)) for value in row)
        if text.tell() > _CHUNK:
            yield text.getvalue()
            text.seek(0)
            text.truncate()
    yield text.getvalue()


def cell(value: object) -> str:
    """Return a metadata value as a cell's text. A list is joined by semicolons."""
    if isinstance(value, list):
        return "; ".join(map(cell, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _row(image: StoredImage, keys: list[str]) -> list[object]:
    labels = [label.label for label in image.labels]
    own = [image.id, image.name, image.sources[:1], image.sources[1:], image.width, image.height]
    return [*own, labels, *map(image.metadata.get, keys)]
