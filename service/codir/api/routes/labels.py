"""Routes that list, teach, review and remove labels."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from codir.api.pools import Pool, run
from codir.api.requests import images as inputs
from codir.api.requests.free_text import wait_for_tower
from codir.api.requests.images import gallery_of
from codir.errors import InvalidInput
from codir.gallery.labels import overview, suggestions
from codir.gallery.results import LabelCounts, LabelState, Review, Suggestions

router = APIRouter(tags=["labels"])

Name = Annotated[
    str, Path(description="A label.", openapi_examples={"sofa": {"value": "our sofa"}})
]


class Teaching(BaseModel):
    # A generated client then calls it TeachLabelBody, like the other routes' bodies.
    model_config = ConfigDict(extra="forbid", title="Body")

    yes: list[str] = Field(default=[], description="Ids of images that show it.")
    no: list[str] = Field(default=[], description="Ids of images that do not.")
    where: list[str] | str = Field(default=[], description="Filters whose matches are marked yes.")
    description: str | None = Field(default=None, description="For a model with a text side.")
    parent: str | None = Field(default=None, description="A label that it brings. Null removes it.")


_BODY = {"schema": Teaching.model_json_schema(), "example": {"yes": ["sofa-1"]}}


@router.get("/labels")
async def list_labels(request: Request, filters: inputs.Filters) -> LabelCounts:
    """Every label, and how many stored images carry it: of all, or of those that match."""
    pool: Pool = "index" if any(filters.values()) else "lookups"
    return await run(request, pool, gallery_of(request).labels, **filters)


# As a path, so that an empty name or one with a slash is told what is wrong with it.
@router.put(
    "/labels/{name:path}",
    openapi_extra=inputs.body({"application/json": _BODY}),
)
async def teach_label(request: Request, name: Name) -> LabelState:
    """Mark images yes or no for a label. A new name makes a taught label.

    A vocabulary word that was switched off is on again.

    Marks add to those already there. The other images follow in the background, until `ready`.

    ```sh
    curl -X PUT -d '{"yes": ["sofa-1"]}' 'http://127.0.0.1:8000/labels/our%20sofa'
    ```
    """
    gallery = gallery_of(request)
    body = await inputs.json_body(request)
    try:
        told = Teaching.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(
            f"`{first['loc'][0] if first['loc'] else 'body'}`: {first['msg']}. "
            'A body looks like {"yes": ["id-1", "id-2"], "no": ["id-3"]}.'
        ) from None
    given = {key: "" if x is None else x for key, x in told.model_dump(exclude_unset=True).items()}
    await wait_for_tower(request, told.description)
    return await run(request, "index", lambda: gallery.teach(name, **given, wait=False))


@router.get("/labels/{name}")
async def get_label(request: Request, name: Name) -> LabelState:
    """A label, its marks, and whether every stored image reflects them."""
    return await run(request, "lookups", gallery_of(request).label, name)


@router.delete("/labels/{name}", status_code=204)
async def delete_label(request: Request, name: Name) -> None:
    """Remove a taught label and its marks, or switch a vocabulary word off.

    A `PUT` switches the word on again. The model's own labels cannot be removed.
    """
    await run(request, "learning", gallery_of(request).delete_label, name)


@router.get("/labels/{name}/review")
async def review_label(
    request: Request,
    name: Name,
    limit: Annotated[int, Query(ge=1, le=overview.MAX_QUESTIONS, description="Images.")] = 10,
) -> Review:
    """The unmarked images whose yes or no would teach the most."""
    return await run(request, "learning", gallery_of(request).review, name, limit=limit)


@router.get("/suggestions")
async def list_suggestions(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=suggestions.MAX_GROUPS, description="Groups.")] = 20,
) -> Suggestions:
    """Groups of photos of one kind that no label describes, the largest first."""
    return await run(request, "learning", gallery_of(request).suggestions, limit=limit)
