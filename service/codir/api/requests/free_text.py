"""Waiting for the text tower in a pool apart, so that other requests keep their threads."""

from collections.abc import Sequence

from fastapi import Request

from codir.api.pools import run
from codir.gallery.gallery import Gallery
from codir.runtime.readout.labels import label_key


async def wait_for_tower(
    request: Request, gallery: Gallery, text: str | None, words: Sequence[str] = ()
) -> None:
    """Wait until the text tower is ready, if there is `text` or one of `words` is no label."""
    needed = bool(text and text.strip())
    if not (needed or words) or not gallery.text_tower_pending:
        return
    if not needed:
        known = await run(request, "lookups", gallery.labels)
        keys = {"", *(label_key(x.label) for x in known.labels)}
        needed = not keys.issuperset(map(label_key, words))
    if needed:
        await run(request, "text", gallery.prepare_text)
