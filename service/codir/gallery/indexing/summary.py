"""How the service's log and `codir index` tell of a folder."""

from codir.gallery.results import Indexing
from codir.runtime.bundle.manifest import Facts


def summary(progress: Indexing) -> str:
    counts = progress.model_dump(exclude={"running", "total", "errors"})
    told = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return f"{progress.total:,} found: {told}." if told else f"{progress.total:,} found."


def text_hint(done: Indexing, model: Facts) -> str | None:
    """Told only after a folder's first run, and not to those who trained their own labels."""
    if done.added and not (done.unchanged or done.missing) and model.name == "small":
        return "Searching by free text needs another model: `codir reindex --model accurate`."
    return None
