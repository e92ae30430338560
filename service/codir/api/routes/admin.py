"""Routes that make, list and delete collections and keys."""

from typing import Annotated

from fastapi import Path, Request

from codir.api.callers import needs
from codir.api.pools import run
from codir.api.requests.route import Params, new_router
from codir.api.requests.tables import tables_of
from codir.gallery.admin import messages
from codir.gallery.admin.collections import Collections
from codir.gallery.admin.keys import Keys

router = new_router("collections and keys")

Name = Annotated[
    str,
    Path(
        description="1 to 128 of `A-Za-z0-9._-`, starting with a letter or digit.",
        examples=["acme"],
    ),
]


def _collections(request: Request) -> Collections:
    return request.app.state.loader.collections


def _keys(request: Request) -> Keys:
    return Keys(request.app.state.settings, request.app.state.registry)


@router.put("/collections/{collection}")
async def create_collection(
    request: Request, collection: Name, body: messages.CollectionRequest
) -> messages.CollectionState:
    """Make a collection, unless it is there. Its routes begin with `/collections/NAME`.

    ```sh
    curl -X PUT 'http://127.0.0.1:8000/collections/acme'
    ```
    """
    return await run(request, "admin", _collections(request).create, collection, body.model)


@router.get("/collections")
@needs("read")
async def list_collections(request: Request) -> messages.CollectionListing:
    """The collections that the key may see, and what it may do in them."""
    if key := request.state.caller.key:
        own = await run(request, "lookups", _collections(request).state, key.collection)
        return messages.CollectionListing(collections=[own], access=key.access)
    return await run(request, "lookups", _collections(request).list)


@router.get("/collections/{collection}")
@needs("read")
async def get_collection(request: Request, collection: Name) -> messages.CollectionState:
    """A collection's model, and its number of images."""
    if own := request.state.caller.collection:
        return await run(request, "lookups", _collections(request).state, own)
    return await run(request, "lookups", _collections(request).get, collection)


@router.delete("/collections/{collection}", status_code=204)
async def delete_collection(
    request: Request, collection: Name, query: Params[messages.DeleteCollectionRequest]
) -> None:
    """Erase a collection and its keys, for good. `default` cannot be deleted.

    ```sh
    curl -X DELETE 'http://127.0.0.1:8000/collections/acme?confirm=acme'
    ```
    """
    request.app.state.loader.check_deletable(collection)
    await run(request, "admin", _collections(request).delete, collection, confirm=query.confirm)
    tables_of.cache_clear()  # A table model holds its training rows.


@router.post("/keys")
async def create_key(request: Request, body: messages.KeyRequest) -> messages.NewKey:
    """Make a key to one collection. Only this answer has its secret. It needs CODIR_API_KEY."""
    return await run(request, "lookups", _keys(request).create, **body.keywords())


@router.get("/keys")
async def list_keys(request: Request) -> messages.KeyListing:
    """All keys, without their secrets."""
    return await run(request, "lookups", _keys(request).list)


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(
    request: Request, id: Annotated[str, Path(examples=["0123456789abcdef"])]
) -> None:
    """End a key, and the previews that were signed for it, on every host at once."""
    await run(request, "lookups", _keys(request).revoke, id)
