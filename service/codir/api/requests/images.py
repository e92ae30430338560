"""What the image routes take: the gallery, an image's id, and images with their metadata."""

import secrets
from typing import Annotated, Any, BinaryIO, cast

from fastapi import Depends, Path, Request, Response

from codir.api.requests.body import BYTES, FILE, Body, BodyPart, FileForm
from codir.api.requests.route import parse_json
from codir.errors import InvalidInput, TooLarge
from codir.gallery.gallery import Gallery
from codir.gallery.inputs import Upload
from codir.gallery.requests import JsonBody, NamedDeletion

JPEG = {"image/jpeg": {"schema": FILE}} | BYTES
_METADATA = {
    "type": "string",
    "description": "A flat JSON object of strings, numbers, booleans, or lists of them.",
    "examples": ['{"album": "trips"}'],
}


async def _gallery(request: Request) -> Gallery:
    return request.app.state.loader.gallery


# Named before the body, so that a service that is still loading says so before an upload.
OpenGallery = Annotated[Gallery, Depends(_gallery)]
ImageId = Annotated[
    str,
    Path(
        description="1 to 128 of `A-Za-z0-9._-`, starting with a letter or digit.",
        examples=["sofa-1"],
    ),
]
OneFile = Annotated[Body, Depends(FileForm({"file": FILE}, BYTES))]
OptionalFile = Annotated[Body, Depends(FileForm({"file": FILE}, BYTES, required=False))]
FileAndMetadata = Annotated[Body, Depends(FileForm({"file": FILE, "metadata": _METADATA}, BYTES))]
FilesAndMetadata = Annotated[
    Body, Depends(FileForm({"files": {"type": "array", "items": FILE}, "metadata": _METADATA}, {}))
]


def as_upload(part: BodyPart) -> Upload:
    """Return a part as the gallery takes it. It is read only once its turn has come."""
    return Upload(part.name, cast(BinaryIO, part))


def required_file(body: Body, what: str = "image") -> Upload:
    """Return the body's one file. `what` names it in the error, if none came."""
    if (part := body.file()) is None:
        raise InvalidInput(f"No {what} came. Send one as the field `file`, or as the whole body.")
    return as_upload(part)


def optional_image(request: Request, body: Body) -> Upload | None:
    """Return the body's image, if one came. An empty body that is meant as one is an empty file."""
    if part := body.file():
        return as_upload(part)
    kind, query = request.headers.get("content-type", "").lower(), request.query_params
    # curl calls any body a form, and some clients call a missing one so.
    edits_a_file = "x-www-form-urlencoded" in kind and ("replace" in query or "remove" in query)
    declared = kind.startswith(("image/", "application/octet-stream"))
    return Upload("", b"") if "id" not in query and (declared or edits_a_file) else None


def metadata_of(body: Body) -> Any:
    """Return the parsed JSON of the field `metadata`, or None without one."""
    if not (parts := body.files("metadata")):
        return None
    if parts[0].size > JsonBody.max_bytes:
        raise TooLarge("The field `metadata` is over the limit of 1 MB. Send less.")
    return parse_json(parts[0].read(), "`metadata`")


def named(query: NamedDeletion, response: Response) -> dict[str, Any]:
    """Return a deletion's options with a name to undo it by, which the answer carries too."""
    response.headers["Codir-Deletion"] = name = query.deletion or secrets.token_hex(16)
    return query.keywords() | {"deletion": name}
