"""Routes that store, list, change and remove images."""

import hashlib
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from codir.api.pools import run
from codir.api.problems import problem
from codir.api.requests import images as inputs
from codir.api.requests.body import received
from codir.api.requests.images import ImageId, gallery_of, image_body, parse_json, required_image
from codir.errors import InvalidInput
from codir.gallery.ordering import OrderName
from codir.gallery.results import Indexing, Listing, Outcomes, StoredImage

router = APIRouter(tags=["collection"])

_FILES = {"files": {"type": "array", "items": inputs.FILE}, "metadata": inputs.METADATA_FIELD}
_PATCH = {
    "schema": {
        "type": "object",
        "properties": {
            "metadata": {"type": ["object", "null"]},
            "labels": {"type": "object", "additionalProperties": {"type": ["boolean", "null"]}},
        },
        "minProperties": 1,
        "additionalProperties": False,
    },
    "example": {"metadata": {"stars": 5, "album": None}},
}


@router.post(
    "/images", response_model=Outcomes, openapi_extra=inputs.body(inputs.form(_FILES, True))
)
async def add_images(request: Request) -> Outcomes | Response:
    """Store images, each under the hash of its bytes.

    A bad file fails alone. If every file fails, the answer is a 422 that carries `results`.

    ```sh
    curl -F files=@photo.jpg -F 'metadata={"album": "trips"}' 'http://127.0.0.1:8000/images'
    ```
    """
    gallery = gallery_of(request)
    async with received(request, "files", "metadata") as body:
        files = [inputs.as_upload(part) for part in body.files("files")]
        if not files:
            raise InvalidInput("No files came. Send each as the multipart field `files`.")
        metadata = parse_json(body.text("metadata"), "`metadata`")
        outcomes = await run(request, "uploads", gallery.add, files, metadata)
    if all(outcome.status == "failed" for outcome in outcomes.results):
        detail = f"Nothing was stored. {outcomes.results[0].error}"
        return problem(422, detail, **outcomes.model_dump())
    return outcomes


@router.get(
    "/images",
    response_model=Listing,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
async def list_images(
    request: Request,
    filters: inputs.Filters,
    order: Annotated[
        OrderName, Query(description="With `-`, the newest first. Undated images come last.")
    ] = "added",
    limit: inputs.Limit = 50,
    cursor: inputs.Cursor = None,
) -> Listing | Response:
    """A page of the stored images or, under `Accept: text/csv`, every match.

    ```sh
    curl 'http://127.0.0.1:8000/images?must=dog&order=-taken_at&limit=10'
    ```
    """
    gallery = gallery_of(request)
    if request.headers.get("accept", "").lower().startswith("text/csv"):
        rows = await run(request, "index", gallery.library.csv, order=order, **filters)
        headers = {"Content-Disposition": 'attachment; filename="images.csv"', "Vary": "Accept"}
        return StreamingResponse(rows, headers=headers, media_type="text/csv")
    page: dict[str, Any] = {"order": order, "limit": limit, "cursor": cursor}
    return await run(request, "index", gallery.images, **page, **filters)


@router.put("/images/{id}", openapi_extra=image_body(True, metadata=inputs.METADATA_FIELD))
async def put_image(request: Request, id: ImageId) -> StoredImage:
    """Store an image under your own id. Without `metadata`, the old stays.

    ```sh
    curl -X PUT -F file=@photo.jpg 'http://127.0.0.1:8000/images/sofa-1'
    ```
    """
    gallery = gallery_of(request)
    async with received(request, "file", "metadata") as body:
        metadata = parse_json(body.text("metadata"), "`metadata`")
        return await run(request, "uploads", gallery.put, id, required_image(body), metadata)


@router.get("/images/{id}")
async def get_image(request: Request, id: ImageId) -> StoredImage:
    """An image's record."""
    return await run(request, "lookups", gallery_of(request).get, id)


@router.get(
    "/images/{id}/preview",
    response_class=Response,
    responses={
        200: {"content": inputs.JPEG},
        304: {"description": "The preview still has the ETag given in `If-None-Match`."},
    },
)
async def get_preview(request: Request, id: ImageId) -> Response:
    """An upright JPEG of at most 512 px, without EXIF."""
    jpeg = await run(request, "previews", gallery_of(request).preview, id)
    # PUT can give an id another picture, so a browser asks each time, and mostly gets a 304.
    tag = f'"{hashlib.sha256(jpeg).hexdigest()[:32]}"'
    headers = {"ETag": tag, "Cache-Control": "private, no-cache"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(jpeg, media_type="image/jpeg", headers=headers)


@router.patch("/images/{id}", openapi_extra=inputs.body({"application/json": _PATCH}))
async def update_image(request: Request, id: ImageId) -> StoredImage:
    """Change an image's metadata or marks, as a JSON merge patch: null removes a key.

    A mark is a yes or no for a label, and overrules the model.

    ```sh
    curl -X PATCH -d '{"metadata": {"stars": 5}}' 'http://127.0.0.1:8000/images/sofa-1'
    curl -X PATCH -d '{"labels": {"cat": false}}' 'http://127.0.0.1:8000/images/sofa-1'
    ```
    """
    gallery = gallery_of(request)
    patch = await inputs.json_body(request)
    if not isinstance(patch, dict) or not patch or patch.keys() - {"metadata", "labels"}:
        raise InvalidInput(
            'Only metadata and marks can be changed. Send {"metadata": {"album": "trips"}} or '
            '{"labels": {"cat": false}}.'
        )
    metadata, labels = patch.get("metadata", {}), patch.get("labels", {})
    return await run(request, "index", gallery._patch, id, metadata, labels)


@router.delete("/images/{id}", status_code=204)
async def delete_image(
    request: Request,
    id: ImageId,
    deletion: inputs.DeletionName,
    ignore: inputs.Ignore = False,
    permanent: inputs.Permanent = False,
) -> None:
    """Move an image to the trash. A file that it was indexed from stays where it is.

    The header `Codir-Deletion` of the answer names this deletion for `POST /trash/restore`.
    """
    delete = gallery_of(request).delete
    await run(request, "index", delete, id, ignore=ignore, permanent=permanent, deletion=deletion)


@router.get("/indexing")
async def get_indexing(request: Request) -> Indexing:
    """How the current or the last run went: the watcher's, or one handed over by `codir index`."""
    return await run(request, "lookups", request.app.state.loader.worker.progress)
