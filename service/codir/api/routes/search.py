"""Routes that ask about an image and store nothing."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from codir.api.pools import run
from codir.api.requests import images as inputs
from codir.api.requests.body import received
from codir.api.requests.free_text import wait_for_tower
from codir.api.requests.images import gallery_of, image_body, optional_image, required_image
from codir.errors import InvalidInput
from codir.gallery.results import Classification, Embedding, SearchResults

router = APIRouter(tags=["tag and search"])


@router.post("/classify", openapi_extra=image_body(required=False))
async def classify(
    request: Request,
    id: inputs.StoredId = None,
    all: Annotated[bool, Query(description="List the absent labels too.")] = False,
    threshold: Annotated[
        float | None, Query(description="The score from which a label is present.")
    ] = None,
    method: inputs.Method = None,
    explain: Annotated[bool, Query(description="Add each present label's heat map.")] = False,
) -> Classification:
    """The labels of an image, best first.

    ```sh
    curl -F file=@photo.jpg 'http://127.0.0.1:8000/classify'
    ```
    """
    gallery = gallery_of(request)
    async with optional_image(request) as image:
        return await run(
            request,
            "photos" if image or explain else "lookups",
            gallery.classify,
            image,
            id=id,
            all=all,
            threshold=threshold,
            method=method,
            explain=explain,
        )


@router.post("/embed", openapi_extra=image_body(required=False))
async def embed(
    request: Request,
    id: inputs.StoredId = None,
    rank: Annotated[int | None, Query(ge=1, description="Default: the model's own.")] = None,
) -> Embedding:
    """An image's search vector, and the rank-k factors that it is computed from.

    ```sh
    curl --data-binary @photo.jpg 'http://127.0.0.1:8000/embed?rank=2'
    ```
    """
    gallery = gallery_of(request)
    async with optional_image(request) as image:
        if image is None and id is None:
            raise InvalidInput("Send an image as the field `file`, or the `id` of a stored one.")
        return await run(request, "photos", gallery.embed, image, id=id, rank=rank)


@router.post(
    "/preview",
    response_class=Response,
    responses={200: {"content": inputs.JPEG}},
    openapi_extra=image_body(required=True),
)
async def make_preview(request: Request) -> Response:
    """The preview that an image would get, for a file that a browser cannot show."""
    gallery = gallery_of(request)
    async with received(request, "file") as body:
        jpeg = await run(request, "photos", gallery.preview, image=required_image(body))
    return Response(jpeg, media_type="image/jpeg")


@router.post("/search", openapi_extra=image_body(required=False))
async def search(
    request: Request,
    *,
    id: inputs.StoredId = None,
    replace: Annotated[
        list[str], Query(default_factory=list, description="A label to swap out; needs `with`.")
    ],
    with_: Annotated[
        list[str], Query(default_factory=list, alias="with", description="The label to swap in.")
    ],
    add: Annotated[list[str], Query(default_factory=list, description="Labels to add.")],
    remove: Annotated[list[str], Query(default_factory=list, description="Labels to take out.")],
    text: Annotated[str | None, Query(description="Free text, if the model reads it.")] = None,
    strict: Annotated[
        bool, Query(description="Hits must carry the added labels and not the removed ones.")
    ] = True,
    filters: inputs.Filters,
    context: Annotated[
        float | None,
        Query(
            ge=0,
            le=1,
            description="From 0, the objects alone, to 1, the look alone. Default: chosen for "
            "each query.",
        ),
    ] = None,
    limit: inputs.Limit = 20,
    offset: Annotated[int, Query(ge=0, le=10_000, description="Hits to skip.")] = 0,
    min_score: Annotated[float | None, Query(description="Leave out weaker hits.")] = None,
    method: inputs.Method = None,
) -> SearchResults:
    """Stored images like a file or a stored image, after edits to its labels; best first.

    Neither is needed where `add` or `text` says what is wanted. If the model has a text side
    (`text` in `/model`), the edits also take words that are not labels.

    ```sh
    curl -F file=@photo.jpg 'http://127.0.0.1:8000/search?replace=dog&with=cat'
    curl -X POST 'http://127.0.0.1:8000/search?add=cat&where=album:trips&limit=5'
    ```
    """
    if len(replace) != len(with_):
        raise InvalidInput(
            f"`replace` and `with` come in pairs, as in replace=dog&with=cat, but {len(replace)} "
            f"and {len(with_)} came. To edit one side only, use `remove` or `add`."
        )
    gallery = gallery_of(request)
    async with optional_image(request) as image:
        await wait_for_tower(request, text, [*replace, *with_, *add, *remove])
        return await run(
            request,
            "searches" if image else "index",
            gallery.search,
            image,
            id=id,
            text=text,
            replace=list(zip(replace, with_, strict=True)),
            add=add,
            remove=remove,
            strict=strict,
            context=context,
            limit=limit,
            offset=offset,
            min_score=min_score,
            method=method,
            **filters,
        )
