"""The collection that a request is about."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request

from codir.api.redaction import REDACTIONS
from codir.gallery.gallery import Gallery
from codir.store.collection_ref import DEFAULT, CollectionRef


async def collection_of(request: Request) -> CollectionRef:
    """Return the request's collection, or raise NotFound."""
    if own := request.state.caller.collection:  # It has been checked against the path.
        return own
    if (name := request.state.collection_name) == DEFAULT.name:
        return DEFAULT
    return await asyncio.to_thread(request.app.state.registry.require, name)


def prepare_answer(request: Request, ref: CollectionRef) -> None:
    """Say how `pools.run` is to rewrite the results of a request about photos for its caller."""
    caller, signer = request.state.caller, request.app.state.signer
    request.state.rules = {} if caller.may("admin") else {**REDACTIONS}
    if signer:
        request.state.rules["preview_url"] = signer.signing(caller, ref)


async def _gallery(request: Request) -> AsyncIterator[Gallery]:
    """Yield the request's gallery, which stays open until the answer has been sent."""
    galleries, ref = request.app.state.loader.galleries, await collection_of(request)
    prepare_answer(request, ref)
    with galleries.in_use(ref) as gallery:
        if gallery is None:
            threads = request.app.state.pools.get("index", ref.name)
            gallery = await asyncio.wrap_future(threads.submit(galleries.open, ref))
        yield gallery


# Named before the body, so that a service that is still loading says so before an upload.
OpenGallery = Annotated[Gallery, Depends(_gallery)]
