"""Sending images: one as a multipart file, or many in batches that the service accepts."""

from collections.abc import Iterable
from io import BytesIO
from typing import TYPE_CHECKING

import httpx

from codir.client.connection import Connection
from codir.errors import InvalidInput, TooLarge
from codir.gallery.results import Outcome, Outcomes

if TYPE_CHECKING:
    from codir.gallery.inputs import ImageLike

NamedBytes = tuple[str, bytes]
_BATCH_FILES, _BATCH_BYTES = 32, 32 * 2**20


def image_file(image: "ImageLike") -> NamedBytes:
    """Return an image's name and bytes. A Pillow image is written as a lossless file."""
    # Imported late, since they bring NumPy and the decoders.
    from codir.gallery.inputs import Loaded, name_of
    from codir.settings import Settings

    data = Loaded.of(image, Settings.read()).data
    if not isinstance(data, bytes):
        format = "PNG" if data.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16") else "TIFF"
        data.save(file := BytesIO(), format, exif=data.getexif(), compress_level=1)
        data = file.getvalue()
    return name_of(image), data


def image_form(image: "ImageLike | None") -> dict[str, NamedBytes] | None:
    """Return the multipart files of a route that takes one image, or none."""
    return None if image is None else {"file": image_file(image)}


def add_in_batches(
    http: Connection, images: "ImageLike | Iterable[ImageLike]", fields: dict[str, str]
) -> Outcomes:
    """Upload `images`, each batch with the form's `fields`, and return their outcomes in order."""
    from codir.gallery.inputs import each, name_of

    outcomes: list[Outcome] = []
    batch: list[NamedBytes] = []
    for image in each(images):
        failed = []
        try:
            batch.append(image_file(image))
        except InvalidInput as error:
            failed = [Outcome(name=name_of(image), status="failed", error=str(error))]
        size = sum(len(data) for _, data in batch)
        if failed or len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            outcomes += _add(http, batch, fields) + failed
            batch = []
    return Outcomes(results=outcomes + _add(http, batch, fields))


def _add(http: Connection, batch: list[NamedBytes], fields: dict[str, str]) -> list[Outcome]:
    """Upload one batch, or its halves if it is past the service's limits."""
    if not batch:
        return []
    try:
        files = [("files", file) for file in batch]
        return http.fetch(Outcomes, "POST", "/images", files=files, data=fields).results
    except TooLarge as error:
        if half := len(batch) // 2:
            return _add(http, batch[:half], fields) + _add(http, batch[half:], fields)
        return [Outcome(name=batch[0][0], status="failed", error=str(error))]
    except InvalidInput as error:
        # Where every file fails, the answer is a refusal that still carries their outcomes.
        cause = error.__cause__
        if isinstance(cause, httpx.HTTPStatusError) and "results" in cause.response.json():
            return Outcomes.model_validate_json(cause.response.content).results
        raise
