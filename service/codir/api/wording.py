"""How the service's log and `codir index` tell of a folder."""

from codir.gallery.results import Indexing


def summary(progress: Indexing) -> str:
    counts = progress.model_dump(exclude={"running", "total", "errors"})
    told = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return f"{progress.total:,} found: {told}." if told else f"{progress.total:,} found."
