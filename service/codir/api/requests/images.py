"""What the image routes take: parameters, bodies, and how the spec describes them."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, BinaryIO, cast

from fastapi import Depends, Path, Query, Request, Response
from pydantic_core import from_json

from codir.api.requests.body import Body, Part, received
from codir.errors import InvalidInput
from codir.gallery.gallery import Gallery
from codir.gallery.inputs import Upload
from codir.runtime.bundle import manifest

ImageId = Annotated[
    str,
    Path(
        description="1 to 128 of `A-Za-z0-9._-`, starting with a letter or digit.",
        openapi_examples={"own id": {"value": "sofa-1"}},
    ),
]
StoredId = Annotated[str | None, Query(description="A stored image, in place of a file.")]
Method = Annotated[manifest.Method | None, Query(description="Default: the model's own.")]
Must = Annotated[list[str], Query(default_factory=list, description="Labels an image must carry.")]
Exclude = Annotated[list[str], Query(default_factory=list, description="Labels it must not carry.")]
Where = Annotated[
    list[str],
    Query(
        default_factory=list,
        description="Metadata filters: `album:trips`, `album!=trips`, `taken_at>=2020-06-01` "
        "(or `>`, `<`, `<=`). Matches on one key mean any of them; all else must hold together, "
        "so `keywords==sea&where=keywords==dog` asks for both.",
    ),
]
Name = Annotated[
    str | None,
    Query(description="Part of a file's name, in any case. With `*` or `?`, the whole name."),
]
Cursor = Annotated[str | None, Query(description="The last page's `next`.")]
Ignore = Annotated[bool, Query(description="Later runs of the indexer leave the files out.")]
Permanent = Annotated[bool, Query(description="Erase at once, without the trash.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="Images on a page.")]

FILE = {"type": "string", "format": "binary"}
# Generators of clients know bytes only by this type.
BYTES = {"application/octet-stream": {"schema": FILE}}
JPEG = {"image/jpeg": {"schema": FILE}} | BYTES
METADATA_FIELD = {
    "type": "string",
    "description": "A flat JSON object of strings, numbers, booleans, or lists of them.",
    "examples": ['{"album": "trips"}'],
}


async def _filters(must: Must, exclude: Exclude, where: Where, name: Name = None) -> dict[str, Any]:
    return {"must": must, "exclude": exclude, "where": where, "name": name}


Filters = Annotated[dict[str, Any], Depends(_filters)]


async def _name_deletion(response: Response) -> str:
    """Return a new name for a deletion, which the answer carries so that it can be undone."""
    response.headers["Codir-Deletion"] = name = secrets.token_hex(16)
    return name


DeletionName = Annotated[str, Depends(_name_deletion)]


def body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def form(properties: dict[str, Any], required: bool) -> dict[str, Any]:
    """The spec's multipart body; `required` says whether its first field is."""
    schema = {"type": "object", "properties": properties}
    needed = {"required": list(properties)[:1]} if required else {}
    return {"multipart/form-data": {"schema": schema | needed}}


def image_body(required: bool, **fields: dict[str, Any]) -> dict[str, Any]:
    content = form({"file": FILE, **fields}, required)
    return {
        "requestBody": {
            "description": "One image: the multipart field `file`, or the whole body.",
            "required": required,
            "content": content | BYTES,
        }
    }


def gallery_of(request: Request) -> Gallery:
    return request.app.state.loader.gallery


@asynccontextmanager
async def optional_image(request: Request) -> AsyncIterator[Upload | None]:
    async with received(request, "file") as body:
        image = _image(body)
        yield Upload("", b"") if image is None and _sent_as_image(request) else image


def _sent_as_image(request: Request) -> bool:
    """Whether an empty body is an empty file, rather than a way of sending none."""
    kind, asked = request.headers.get("content-type", "").lower(), request.query_params
    # curl calls any body a form, and some clients call a missing one so.
    edits_a_file = "x-www-form-urlencoded" in kind and ("replace" in asked or "remove" in asked)
    declared = kind.startswith(("image/", "application/octet-stream"))
    return "id" not in asked and (declared or edits_a_file)


def required_image(body: Body) -> Upload:
    image = _image(body)
    if image is None:
        raise InvalidInput("No image came. Send one as the field `file`, or as the whole body.")
    return image


def _image(body: Body) -> Upload | None:
    parts = [body.raw] if body.raw else body.files("file")
    if len(parts) > 1:
        raise InvalidInput(f"This route takes one image, and {len(parts)} came. Send each alone.")
    return as_upload(parts[0]) if parts else None


def as_upload(part: Part) -> Upload:
    # The gallery only calls `read`, in its own thread, once the image's turn has come.
    return Upload(part.name, cast(BinaryIO, part))


async def json_body(request: Request) -> Any:
    """An empty body is an empty object."""
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidInput("This route takes JSON as the whole body, and a form came.")
    async with received(request) as body:
        return parse_json(body.raw.text() if body.raw else "{}", "The body")


def parse_json(text: str | bytes | None, what: str) -> Any:
    if text is None:
        return None
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidInput(
            f'{what} is not JSON: {error}. An object looks like {{"album": "trips"}}.'
        ) from None
