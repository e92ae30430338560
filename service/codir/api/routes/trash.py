"""Routes that list, restore and erase the images in the trash."""

from fastapi import Request, Response

from codir.api.callers import needs
from codir.api.pools import run
from codir.api.requests.collection import OpenGallery
from codir.api.requests.images import JPEG, ImageId
from codir.api.requests.route import Params, new_router
from codir.gallery.requests import EraseRequest, PageRequest, RestoreRequest
from codir.gallery.results import Restored, TrashListing

router = new_router("trash", prefix="/trash")


@router.get("")
@needs("write")
async def list_trash(
    request: Request, gallery: OpenGallery, query: Params[PageRequest]
) -> TrashListing:
    """A page of the images that were deleted or have lost their files, the latest first.

    ```sh
    curl 'http://127.0.0.1:8000/trash'
    ```
    """
    return await run(request, "lookups", gallery.trash.images, **query.keywords())


@router.get("/{id}/preview", response_class=Response, responses={200: {"content": JPEG}})
@needs("write")
async def get_trashed_preview(request: Request, gallery: OpenGallery, id: ImageId) -> Response:
    """The preview of an image in the trash."""
    jpeg = await run(request, "previews", gallery.trash.preview, id)
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, no-cache"})


@router.post("/restore")
@needs("write")
async def restore_images(
    request: Request, gallery: OpenGallery, query: Params[RestoreRequest]
) -> Restored:
    """Bring images back, with their metadata and marks, and let their files in again.

    ```sh
    curl -X POST 'http://127.0.0.1:8000/trash/restore?all=true'
    ```
    """
    return await run(request, "index", gallery.trash.restore, **query.keywords())


@router.delete("", status_code=204)
@needs("write")
async def erase_images(request: Request, gallery: OpenGallery, query: Params[EraseRequest]) -> None:
    """Erase images for good. Files that are kept out stay out."""
    await run(request, "index", gallery.trash.erase, **query.keywords())
