"""Waiting for the text tower in a pool apart, so that other requests keep their threads."""

from collections.abc import Sequence

from fastapi import Request

from codir.api.pools import run
from codir.api.requests.images import gallery_of
from codir.runtime.readout.labels import label_key


async def wait_for_tower(request: Request, text: str | None, words: Sequence[str] = ()) -> None:
    """Returns at once unless there is `text`, or one of the `words` is no label."""
    gallery, needed = gallery_of(request), bool(text and text.strip())
    if not (needed or words) or not gallery._lacks_text_tower():
        return
    if not needed:
        known = await run(request, "lookups", gallery.labels)
        keys = {"", *(label_key(x.label) for x in known.labels)}
        needed = not keys.issuperset(map(label_key, words))
    if needed:
        await run(request, "text", gallery.prepare_text)
