"""The requests and answers that are about collections and keys."""

from typing import Literal

from pydantic import ConfigDict, Field

from codir.gallery.requests import JsonBody
from codir.gallery.results import Result
from codir.request_model import RequestModel

KeyAccess = Literal["read", "write"]
Access = Literal["read", "write", "admin"]


class CollectionRequest(JsonBody):
    model_config = ConfigDict(title="CreateCollectionBody", json_schema_extra={"examples": [{}]})

    model: str | None = Field(
        default=None,
        description="A shipped model: `small` or `accurate`. Default: as CODIR_MODEL says.",
    )


class DeleteCollectionRequest(RequestModel):
    confirm: str | None = Field(default=None, description="Its name again, unless it is empty.")


class KeyRequest(JsonBody):
    model_config = ConfigDict(
        title="CreateKeyBody",
        json_schema_extra={"examples": [{"collection": "default", "access": "read"}]},
    )

    collection: str = Field(description="The only collection that it opens.")
    access: KeyAccess = Field(description="`read` searches and lists, and `write` also changes.")
    name: str | None = Field(
        default=None, pattern=r"^[^\x00-\x1f]{1,200}$", description="What it is for."
    )


class CollectionState(Result):
    name: str
    model: str | None = Field(description="Null until it has one, or if it cannot be read.")
    total: int | None = Field(description="Its images. Null if it cannot be read.")


class CollectionListing(Result):
    collections: list[CollectionState] = Field(description="Those that the key may see.")
    access: Access = Field(default="admin", description="What the key may do in them.")


class Key(Result):
    id: str
    collection: str
    access: KeyAccess
    name: str | None
    created_at: str = Field(description="In UTC.")


class NewKey(Key):
    key: str = Field(repr=False, description="The secret. It is not shown again.")


class KeyListing(Result):
    keys: list[Key] = Field(description="The oldest first.")
