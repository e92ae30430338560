"""The collection that a request is about."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request

from codir.errors import Unavailable
from codir.gallery.gallery import Gallery
from codir.store.collection_ref import DEFAULT, CollectionRef, no_such_collection


async def collection_of(request: Request) -> CollectionRef:
    """Return the request's collection, or raise NotFound."""
    if own := request.state.caller.collection:  # It has been checked against the path.
        return own
    if (name := request.state.collection_name) == DEFAULT.name:
        return DEFAULT
    state = request.app.state
    return await state.pools.ask_registry(state.registry.require, name)


async def _gallery(request: Request) -> AsyncIterator[Gallery]:
    """Yield the request's gallery, which stays open until the answer has been sent."""
    state = request.app.state
    galleries, ref = state.loader.galleries, await collection_of(request)
    if state.signer:
        sign = state.signer.signing(request.state.caller, ref)
        request.state.rewrites = {**request.state.rewrites, "preview_url": sign}
    try:
        with galleries.in_use(ref) as gallery:
            if gallery is None:
                threads = state.pools.get("index", ref.name)
                gallery = await asyncio.wrap_future(threads.submit(galleries.open, ref))
            yield gallery
    except Unavailable:
        if await state.pools.ask_registry(state.registry.find, ref.name) != ref:
            raise no_such_collection(ref.name) from None  # It was deleted meanwhile.
        raise


# Named before the body, so that a service that is still loading says so before an upload.
OpenGallery = Annotated[Gallery, Depends(_gallery)]
