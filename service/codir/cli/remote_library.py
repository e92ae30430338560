"""The part of `Library` that the commands use, done by a running service."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from codir.gallery.results import (
    Attached,
    Changes,
    Folders,
    IgnoredFiles,
    Listing,
    Restored,
    Sidecars,
    StoredImage,
    TrashListing,
)


class RemoteLibrary:
    def __init__(self, ask: Callable[..., bytes]) -> None:
        self._ask = ask

    def page(self, **parameters: Any) -> Listing:
        return Listing.model_validate_json(self._ask("GET", "/images", None, parameters))

    def images(self, **filters: Any) -> Iterator[StoredImage]:
        cursor = None
        while True:
            page = self.page(limit=1000, cursor=cursor, **filters)
            yield from page.images
            if (cursor := page.next) is None:
                return

    def csv(self, **filters: Any) -> Iterator[str]:
        yield self._ask("GET", "/images", None, filters, headers={"Accept": "text/csv"}).decode()

    def folders(self) -> Folders:
        return Folders.model_validate_json(self._ask("GET", "/folders"))

    def update(
        self, metadata: Mapping[str, Any], *, append: Mapping[str, Any], **chosen: Any
    ) -> Changes:
        change = {"metadata": metadata, "append": append}
        return Changes.model_validate_json(self._ask("PATCH", "/images", None, chosen, json=change))

    def delete(self, *, id: Sequence[str], ignore: bool, permanent: bool, **chosen: Any) -> int:
        """The route's answer has no body, so the count is asked for first."""
        count = self.update({}, append={}, id=id, **chosen).matched
        self._ask(
            "DELETE", "/images", None, chosen | {"id": id, "ignore": ignore, "permanent": permanent}
        )
        return count

    def attach(self, file: Path) -> Attached:
        return Attached.model_validate_json(self._ask("POST", "/metadata", file))

    def sidecars(self, out: Path | None, *, in_place: bool, **filters: Any) -> Sidecars:
        """Written by this process, since the service never takes a path from a request."""
        from codir.gallery.library import sidecars

        return sidecars.write(self.images(**filters), out, in_place, self.folders())

    def ignored(self, **parameters: Any) -> IgnoredFiles:
        return IgnoredFiles.model_validate_json(self._ask("GET", "/ignored", None, parameters))

    def readmit(self, id: str) -> None:
        self._ask("DELETE", f"/ignored/{quote(id, safe='', errors='replace')}")


class RemoteTrash:
    def __init__(self, ask: Callable[..., bytes]) -> None:
        self._ask = ask

    def images(self, **parameters: Any) -> TrashListing:
        return TrashListing.model_validate_json(self._ask("GET", "/trash", None, parameters))

    def restore(self, id: Sequence[str], *, all: bool) -> Restored:
        answer = self._ask("POST", "/trash/restore", None, {"id": id, "all": all})
        return Restored.model_validate_json(answer)

    def erase(self, id: Sequence[str], *, all: bool) -> None:
        self._ask("DELETE", "/trash", None, {"id": id, "all": all})
