"""Routes for a library: many images at once, their folders and their files."""

import mimetypes
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response

from codir.api.middleware.access import may_get_originals
from codir.api.pools import run
from codir.api.problems import problem
from codir.api.requests import images as inputs
from codir.api.requests.body import received
from codir.api.requests.images import ImageId, gallery_of, parse_json
from codir.errors import InvalidInput
from codir.gallery.library.files import UploadPlan, upload_plan
from codir.gallery.results import Attached, Changes, Folders, IgnoredFiles

router = APIRouter(tags=["library"])

Ids = Annotated[list[str], Query(default_factory=list, description="Only these images.")]
All = Annotated[bool, Query(description="Needed where no filter and no id is given.")]

_UNKNOWN_ID = {"404": {"$ref": "#/components/responses/404"}}
_CHANGE = {
    "schema": {
        "type": "object",
        "properties": {"metadata": {"type": "object"}, "append": {"type": "object"}},
        "minProperties": 1,
        "additionalProperties": False,
    },
    "example": {"metadata": {"album": "trips"}, "append": {"keywords": ["sofa"]}},
}
_PATHS = {
    "schema": {
        "type": "object",
        "properties": {"paths": {"type": "array", "items": {"type": "string"}}},
        "required": ["paths"],
        "additionalProperties": False,
    },
    "example": {"paths": ["trip/a.jpe", "trip/a.mov", "trip/Thumbs.db"]},
}
_SHEET = inputs.form({"file": inputs.FILE}, True) | inputs.BYTES


@router.get("/folders")
async def list_folders(request: Request) -> Folders:
    """The `folder` values, with the number of images that each matches."""
    return await run(request, "lookups", gallery_of(request).library.folders)


@router.get(
    "/images/{id}/original",
    response_class=Response,
    responses={200: {"content": {"image/*": {"schema": inputs.FILE}} | inputs.BYTES}},
)
async def get_original(request: Request, id: ImageId) -> Response:
    """The indexed file, if it still has the same bytes. An upload has none."""
    if not may_get_originals(request.app.state.settings, request.scope):
        return problem(
            403,
            "This service does not hand out original files here. By default it does so only with "
            "CODIR_API_KEY set, or on 127.0.0.1 to a client that comes through no proxy. "
            "CODIR_ORIGINALS=true gives them to whoever reaches it, and false to nobody.",
        )
    file = await run(request, "lookups", gallery_of(request).library.original, id)
    kind = mimetypes.guess_type(file.name)[0] or ""
    headers = {
        "Content-Disposition": f"inline; filename*=UTF-8''{quote(file.name, safe='')}",
        "Cache-Control": "private, no-cache",
        "X-Content-Type-Options": "nosniff",
    }
    is_picture = kind.startswith("image/") and "svg" not in kind
    return Response(file.data, 200, headers, kind if is_picture else "application/octet-stream")


@router.patch("/images", openapi_extra=inputs.body({"application/json": _CHANGE}))
async def update_images(
    request: Request, filters: inputs.Filters, id: Ids, all: All = False
) -> Changes:
    """Change the metadata of a selection: `metadata` is a merge patch, and `append` adds to lists.

    ```sh
    curl -X PATCH -d '{"metadata": {"album": "pets"}}' 'http://127.0.0.1:8000/images?must=dog'
    ```
    """
    library = gallery_of(request).library
    change = await inputs.json_body(request)
    if not isinstance(change, dict) or not change.keys() <= {"metadata", "append"}:
        raise InvalidInput('Send {"metadata": {"album": "trips"}} or {"append": {"keywords": []}}.')
    return await run(request, "index", library.update, **change, id=id, all=all, **filters)


@router.post("/metadata", openapi_extra=inputs.body(_SHEET))
async def attach_metadata(request: Request) -> Attached:
    """Merge in metadata from a CSV or JSON Lines file, whose rows have an `id` or a `path`.

    The file is the multipart field `file`, or the whole body under any type.
    """
    library = gallery_of(request).library
    async with received(request, "file") as body:
        parts = [body.raw] if body.raw else body.files("file")
        if len(parts) != 1:
            raise InvalidInput("Send one file, as the field `file` or as the whole body.")
        return await run(request, "index", library.attach, inputs.as_upload(parts[0]))


@router.post("/uploads/plan", openapi_extra=inputs.body({"application/json": _PATHS}))
async def plan_upload(request: Request) -> UploadPlan:
    """Which of a folder's files are worth sending, by the indexer's rules. Nothing is opened."""
    async with received(request) as body:
        given = parse_json(body.raw.read() if body.raw else None, "The body")
    paths = given.get("paths") if isinstance(given, dict) and len(given) == 1 else None
    if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
        raise InvalidInput('Send the paths within a folder, as {"paths": ["trip/a.jpg"]}.')
    return await run(request, "lookups", upload_plan, paths)


@router.get("/ignored")
async def list_ignored(
    request: Request, limit: inputs.Limit = 50, cursor: inputs.Cursor = None
) -> IgnoredFiles:
    """The files that indexing leaves out, since their images were removed with `ignore`."""
    library = gallery_of(request).library
    return await run(request, "lookups", library.ignored, limit=limit, cursor=cursor)


@router.delete("/ignored/{id}", status_code=204)
async def readmit(request: Request, id: ImageId) -> None:
    """Let an ignored file back in. It is indexed at once, and has its metadata again."""
    await run(request, "index", gallery_of(request).library.readmit, id)


@router.delete("/images", status_code=204, openapi_extra={"responses": _UNKNOWN_ID})
async def delete_images(
    request: Request,
    filters: inputs.Filters,
    id: Ids,
    deletion: inputs.DeletionName,
    all: All = False,
    ignore: inputs.Ignore = False,
    permanent: inputs.Permanent = False,
) -> None:
    """Move a selection to the trash. The files stay where they are.

    With a filter on `folder`, an image that also lies elsewhere loses only its files there. The
    header `Codir-Deletion` of the answer names this deletion for `POST /trash/restore`.
    """
    library = gallery_of(request).library
    how: dict[str, Any] = {"ignore": ignore, "permanent": permanent, "deletion": deletion}
    await run(request, "index", library.delete, id=id, all=all, **how, **filters)
