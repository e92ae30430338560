"""Routes that list, restore and erase the images in the trash."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from codir.api.pools import run
from codir.api.requests import images as inputs
from codir.api.requests.images import ImageId, gallery_of
from codir.gallery.results import Restored, TrashListing

router = APIRouter(prefix="/trash", tags=["trash"])

Ids = Annotated[list[str], Query(default_factory=list, description="These images.")]
All = Annotated[bool, Query(description="Every image but those whose files are kept out.")]


@router.get("")
async def list_trash(
    request: Request, limit: inputs.Limit = 50, cursor: inputs.Cursor = None
) -> TrashListing:
    """A page of the images that were deleted or have lost their files, the latest first.

    ```sh
    curl 'http://127.0.0.1:8000/trash'
    ```
    """
    trash = gallery_of(request).trash
    return await run(request, "lookups", trash.images, limit=limit, cursor=cursor)


@router.get("/{id}/preview", response_class=Response, responses={200: {"content": inputs.JPEG}})
async def get_trashed_preview(request: Request, id: ImageId) -> Response:
    """The preview of an image in the trash."""
    jpeg = await run(request, "previews", gallery_of(request).trash.preview, id)
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, no-cache"})


@router.post(
    "/restore", openapi_extra={"responses": {"409": {"$ref": "#/components/responses/409"}}}
)
async def restore_images(
    request: Request,
    id: Ids,
    all: All = False,
    deletion: Annotated[
        str | None, Query(description="All that one deletion removed, by its `Codir-Deletion`.")
    ] = None,
) -> Restored:
    """Bring images back, with their metadata and marks, and let their files in again.

    ```sh
    curl -X POST 'http://127.0.0.1:8000/trash/restore?all=true'
    ```
    """
    trash = gallery_of(request).trash
    return await run(request, "index", trash.restore, id, all=all, deletion=deletion)


@router.delete("", status_code=204)
async def erase_images(request: Request, id: Ids, all: All = False) -> None:
    """Erase images for good. Files that are kept out stay out."""
    await run(request, "index", gallery_of(request).trash.erase, id, all=all)
