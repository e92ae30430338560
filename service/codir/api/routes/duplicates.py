"""Routes that find copies of one picture, and keep one of them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from codir.api.pools import run
from codir.api.requests.images import Cursor, DeletionName, gallery_of
from codir.gallery.duplicates.groups import MAX_GROUPS
from codir.gallery.results import Duplicates, StoredImage

router = APIRouter(tags=["collection"])


@router.get("/duplicates")
async def list_duplicates(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=MAX_GROUPS, description="Groups on a page.")] = 50,
    cursor: Cursor = None,
) -> Duplicates:
    """Copies of one picture: resized, recompressed or lightly cropped.

    Asking starts the comparison of the images that are new. Ask again until `ready`.

    ```sh
    curl 'http://127.0.0.1:8000/duplicates?limit=10'
    ```
    """
    find = gallery_of(request).duplicates
    return await run(request, "lookups", find, limit=limit, cursor=cursor, wait=False)


@router.post("/duplicates/keep")
async def keep_duplicate(
    request: Request,
    id: Annotated[str, Query(description="The copy to keep.")],
    remove: Annotated[list[str], Query(description="The other copies.")],
    deletion: DeletionName,
) -> StoredImage:
    """Keep one copy, which gains the others' marks and metadata.

    The others go to the trash, and their files are kept out. The header `Codir-Deletion` of the
    answer names that deletion for `POST /trash/restore`.
    """
    keep = gallery_of(request).keep
    return await run(request, "index", keep, id, remove=remove, deletion=deletion)
