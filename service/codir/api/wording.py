"""How the service's log and `codir index` tell of a folder."""

from collections.abc import Collection

from codir.gallery.results import Indexing


def summary(progress: Indexing) -> str:
    counts = progress.model_dump(exclude={"running", "total", "errors"})
    told = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return f"{progress.total:,} found: {told}." if told else f"{progress.total:,} found."


def text_hint(done: Indexing, reads_text: bool, shipped: Collection[str]) -> str | None:
    """Told only after a folder's first run."""
    first_run = done.added and not (done.unchanged or done.missing)
    if first_run and not reads_text and "accurate" in shipped:
        return "Searching by free text needs another model: `codir reindex --model accurate`."
    return None
