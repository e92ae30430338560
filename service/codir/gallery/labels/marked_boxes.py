"""Taking the boxes of a picture's marks over to another version of it, such as a crop."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from codir.gallery import identity
from codir.method.boxes import Box
from codir.method.identity.alignment import Alignment
from codir.method.identity.versions import agreeing_alignment
from codir.runtime.imaging import orientation
from codir.store.records import examples
from codir.store.records.queries import Records
from codir.store.records.record import Boxes, Content, Record

_LEAST_LEFT = 0.5  # Of a box's area, after a crop.
_BY_QUARTER_TURNS = 1, 8, 3, 6  # EXIF's orientations, anticlockwise.


class Version(NamedTuple):
    """A picture that marks pass to."""

    content: Content
    preview: bytes


def carried(records: Records, old: Record, new: Version) -> Boxes:
    """Return the boxes of a stored or trashed image, as they lie on the `new` version.

    A box that cannot be found again is left out, and its mark then means the whole picture.
    """
    if not old.boxes or old.content.hash == new.content.hash:
        return old.boxes
    before = examples.picture(records, old.content.hash)
    after = _unturned(new.preview, new.content.turn)
    if not (before and (found := agreeing_alignment(_unturned(*before), after))):
        return {}
    moved = {
        label: tuple(filter(None, (_moved(box, found, found.inner is after) for box in boxes)))
        for label, boxes in old.boxes.items()
    }
    return {label: boxes for label, boxes in moved.items() if boxes}


def _unturned(preview: bytes, turn: int) -> np.ndarray:
    """Return a preview's pixels without the turn that a sidecar gave it."""
    image = Image.fromarray(identity.pixels(preview).astype(np.uint8))
    return np.asarray(orientation.turned(image, orientation.between(turn, 1)), np.float32)


def _moved(box: Box, found: Alignment, is_new_inner: bool) -> Box | None:
    """Return where a box on the first picture lies on the second, or None if it was cut off."""
    left, top, right, bottom = box.turned(_BY_QUARTER_TURNS[found.turns])
    warp = np.vstack([found.warp, [0, 0, 1]])
    corners = np.array([[2 * y - 1, 2 * x - 1, 1] for y in (top, bottom) for x in (left, right)])
    down, across, _ = ((np.linalg.inv(warp) if is_new_inner else warp) @ corners.T + 1) / 2
    whole = Box(across.min(), down.min(), across.max(), down.max())
    kept = whole.clipped().rounded(4)
    return kept if kept.area > _LEAST_LEFT * whole.area else None
