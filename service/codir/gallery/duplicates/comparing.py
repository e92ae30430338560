"""Whether two stored images are copies: by their capture times, their previews and their files."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from codir.gallery.identity import pixels
from codir.method.identity.copies import DETAIL_SIDE, are_copies
from codir.method.identity.layout import layout
from codir.method.identity.resampling import grey
from codir.runtime.imaging import orientation, stripping
from codir.runtime.imaging.decoding import FORMATS
from codir.runtime.imaging.picture import PREVIEW_SIDE
from codir.runtime.imaging.pixels import to_srgb
from codir.store.records.record import Record, Source

_MAX_PIXELS = 40_000_000  # That are decoded for a closer look.
_MOST_REDUCTION = 3  # In a copy of a document that is smaller still, the letters cannot be checked.


@dataclass(frozen=True, eq=False)
class ComparedImage:
    """A stored image and its preview."""

    record: Record
    preview: bytes

    @property
    def side(self) -> int:
        """The original's long side, in pixels."""
        return max(self.record.content.width, self.record.content.height)

    @cached_property
    def is_document(self) -> bool:
        """Whether it may hold print, which can differ in less than a preview shows."""
        return layout(grey(pixels(self.preview))).is_document

    def detail(self) -> np.ndarray | None:
        """Return the picture in grey and as large as is worth comparing, if it can be had."""
        if self.side <= PREVIEW_SIDE:
            return grey(pixels(self.preview))
        for source in reachable_files(self.record):
            # A file that the image libraries cannot open by themselves, such as a RAW, gives none.
            with suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError):
                data = Path(source.path).read_bytes()
                if hashlib.sha256(data).hexdigest() == self.record.content.hash:
                    return _decode_large(data, self.side)
        return None


def are_duplicates(one: ComparedImage, other: ComparedImage) -> bool:
    """Return whether the two are copies of one picture, so that either may stand for the other."""
    times = {one.record.content.taken_at, other.record.content.taken_at}
    if len(times - {None}) > 1:
        return False
    small, large = sorted([one, other], key=lambda x: (x.side, x.preview))
    if one.preview != other.preview and not are_copies(
        *(pixels(x.preview) for x in (small, large))
    ):
        return False
    document = large.is_document
    if document and _MOST_REDUCTION * small.side < min(large.side, DETAIL_SIDE):
        return False
    if not document and (small.side <= PREVIEW_SIDE or times != {None}):
        return True  # The previews show all that there is, or it is a camera's photo.
    if (a := small.detail()) is None or (b := large.detail()) is None:
        return not document
    return are_copies(a, b, document=document)


def reachable_files(record: Record) -> list[Source]:
    """Return the image's files that this host sees now, at the size that they had when indexed."""
    found = []
    for source in record.sources:
        with suppress(OSError):
            if (path := Path(source.path)).is_file() and path.stat().st_size == source.size:
                found.append(source)
    return found


def _decode_large(data: bytes, side: int) -> np.ndarray | None:
    """Return a file's picture, upright and grey, unless it is huge or has another long `side`."""
    with Image.open(BytesIO(stripping.without_metadata(data)), formats=FORMATS) as image:
        if max(image.size) != side:
            return None
        factor = max(1, round(side / DETAIL_SIDE))
        if image.format == "JPEG":
            image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
        if image.width * image.height > _MAX_PIXELS:
            return None
        image.load()
        factor, turn = max(1, round(max(image.size) / DETAIL_SIDE)), orientation.turn(image)
        small = to_srgb(image, (factor, factor)).convert("L")
    return np.asarray(small if turn is None else small.transpose(turn), np.float32)
