"""Sending images: one as a multipart file, or many in batches that the service accepts."""

import json
from collections.abc import Callable, Iterable, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, Any, TypeVar

import httpx

from codir.client.connection import Connection
from codir.errors import InvalidInput, TooLarge
from codir.gallery.results import Outcome, Outcomes
from codir.gallery.upload_lists import MetadataOrList, Patch, paired
from codir.request_model import RequestModel

if TYPE_CHECKING:
    from codir.gallery.inputs import ImageLike

Answer = TypeVar("Answer")
Extra = TypeVar("Extra")
NamedBytes = tuple[str, bytes]
IdAndMetadata = tuple[str | None, Patch | None]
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


def add(
    http: Connection,
    images: "ImageLike | Iterable[ImageLike]",
    metadata: MetadataOrList,
    ids: Sequence[str] | None,
) -> Outcomes:
    """Upload `images` in batches, and return their outcomes in order."""
    from codir.gallery.inputs import each

    # Checked here, or a wrong list would be refused only after its first batches were stored.
    files, extras = paired(each(images), metadata, ids)

    def send(batch: list[tuple[NamedBytes, IdAndMetadata]]) -> list[Outcome]:
        fields = {"metadata": json.dumps([patch for _, (_, patch) in batch])}
        fields |= {} if ids is None else {"ids": json.dumps([id for _, (id, _) in batch])}
        try:
            return http.fetch(Outcomes, "POST", "/images", files=_form(batch), data=fields).results
        except InvalidInput as error:
            # Where every file fails, the answer is a refusal that still carries their outcomes.
            cause = error.__cause__
            if isinstance(cause, httpx.HTTPStatusError) and "results" in cause.response.json():
                return Outcomes.model_validate_json(cause.response.content).results
            raise

    def failure(name: str, extra: IdAndMetadata, error: str) -> Outcome:
        return Outcome(name=name, id=extra[0], status="failed", error=error)

    return Outcomes(results=_in_batches(zip(files, extras, strict=False), send, failure))


def ask_about_each(
    http: Connection, path: str, query: RequestModel, images: "Iterable[ImageLike]"
) -> dict[str, list[Any]]:
    """Post `images` in batches to /classify or /embed, and return the answers' JSON as one."""
    from codir.gallery.inputs import each

    def send(batch: list[tuple[NamedBytes, None]]) -> list[Any]:
        return http.send("POST", path, query, files=_form(batch)).json()["results"]

    def failure(name: str, _: None, error: str) -> Any:
        model = http.send("GET", "/model").json()["name"]
        return {"name": name, "status": "failed", "error": error, "model": model}

    return {"results": _in_batches(((image, None) for image in each(images)), send, failure)}


def _in_batches(
    items: Iterable[tuple["ImageLike", Extra]],
    send: Callable[[list[tuple[NamedBytes, Extra]]], list[Answer]],
    failure: Callable[[str, Extra, str], Answer],
) -> list[Answer]:
    """Return an answer for each image, in order. One that cannot be read or sent fails alone."""
    from codir.gallery.inputs import name_of

    def send_or_halve(batch: list[tuple[NamedBytes, Extra]]) -> list[Answer]:
        try:
            return send(batch) if batch else []
        except TooLarge as error:
            if half := len(batch) // 2:
                return send_or_halve(batch[:half]) + send_or_halve(batch[half:])
            [((name, _), extra)] = batch
            return [failure(name, extra, str(error))]

    answers: list[Answer] = []
    batch: list[tuple[NamedBytes, Extra]] = []
    for image, extra in items:
        failed = []
        try:
            batch.append((image_file(image), extra))
        except InvalidInput as error:
            failed = [failure(name_of(image), extra, str(error))]
        size = sum(len(data) for (_, data), _ in batch)
        if failed or len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            answers += send_or_halve(batch) + failed
            batch = []
    return answers + send_or_halve(batch)


def _form(batch: Sequence[tuple[NamedBytes, object]]) -> list[tuple[str, NamedBytes]]:
    return [("files", file) for file, _ in batch]
