"""The collection as a command sees it: through the service that holds it, or else directly."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx

from codir import errors
from codir.cli.remote_library import RemoteLibrary, RemoteTrash
from codir.gallery.indexing.jobs import Job, JobQueue
from codir.gallery.results import (
    Classification,
    Duplicates,
    Indexing,
    LabelCounts,
    LabelState,
    Listing,
    Review,
    SearchResults,
    StoredImage,
    Suggestions,
)
from codir.runtime.bundle.manifest import Card
from codir.settings import Settings

if TYPE_CHECKING:
    from codir.gallery.gallery import Gallery

_POLL_SECONDS = 0.2
_ERRORS = {
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
    415: errors.UnreadableFile,
    422: errors.InvalidInput,
}


def reach(settings: Settings) -> "closing[Gallery | Remote]":
    if url := JobQueue(settings.host_dir).service_url():
        return closing(Remote(url, settings))
    from codir.gallery.gallery import Gallery

    return closing(Gallery(settings))


class Remote:
    """The part of `Gallery` that the commands use, done by a running service."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._url, self._jobs = url, JobQueue(settings.host_dir)
        key = settings.api_key.get_secret_value() if settings.api_key else None
        self._http = httpx.Client(
            base_url=url,
            headers={b"Authorization": f"Bearer {key}".encode()} if key else {},
            timeout=httpx.Timeout(600, connect=5),
            # The service is on this machine, so no proxy applies.
            trust_env=False,
        )
        self.library, self.trash = RemoteLibrary(self._ask), RemoteTrash(self._ask)
        if settings.model:
            self._check_model(settings.model)

    def close(self) -> None:
        self._http.close()

    def card(self) -> Card:
        return Card.model_validate_json(self._ask("GET", "/model"))

    def move(self, name: str, progress: Callable[[int, int], object]) -> None:
        """An interruption leaves the service to go on."""
        card = Card.model_validate_json(self._ask("PUT", "/model", json={"name": name}))
        while card.moving:
            progress(card.moving.done, card.moving.total)
            time.sleep(_POLL_SECONDS)
            card = self.card()
        if card.move_error:
            raise errors.Unavailable(card.move_error)

    def classify(self, image: Path, **parameters: Any) -> Classification:
        return Classification.model_validate_json(self._ask("POST", "/classify", image, parameters))

    def search(
        self, image: Path | None, *, replace: Sequence[tuple[str, str]], **parameters: Any
    ) -> SearchResults:
        parameters["replace"] = [old for old, _ in replace]
        parameters["with"] = [new for _, new in replace]
        return SearchResults.model_validate_json(self._ask("POST", "/search", image, parameters))

    def images(self, **parameters: Any) -> Listing:
        return self.library.page(**parameters)

    def preview(self, id: str) -> bytes:
        return self._ask("GET", f"/images/{id}/preview")

    def labels(self) -> LabelCounts:
        return LabelCounts.model_validate_json(self._ask("GET", "/labels"))

    def teach(self, name: str, *, wait: bool = True, **told: Any) -> LabelState:
        body = {key: value for key, value in told.items() if value is not None}
        label = LabelState.model_validate_json(self._ask("PUT", _label(name), json=body))
        while wait and not label.ready:
            time.sleep(_POLL_SECONDS)
            label = self.label(name)
        return label

    def label(self, name: str) -> LabelState:
        return LabelState.model_validate_json(self._ask("GET", _label(name)))

    def mark(self, id: str, labels: Mapping[str, bool | None]) -> None:
        self._ask("PATCH", f"/images/{quote(id, safe='')}", json={"labels": labels})

    def review(self, name: str, **parameters: Any) -> Review:
        answer = self._ask("GET", f"{_label(name)}/review", None, parameters)
        return Review.model_validate_json(answer)

    def delete_label(self, name: str) -> None:
        self._ask("DELETE", _label(name))

    def suggestions(self, **parameters: Any) -> Suggestions:
        return Suggestions.model_validate_json(self._ask("GET", "/suggestions", None, parameters))

    def duplicates(self, **parameters: Any) -> Duplicates:
        while True:
            page = Duplicates.model_validate_json(self._ask("GET", "/duplicates", None, parameters))
            if page.ready:
                return page
            time.sleep(_POLL_SECONDS)

    def keep(self, id: str, *, remove: Sequence[str]) -> StoredImage:
        answer = self._ask("POST", "/duplicates/keep", None, {"id": id, "remove": remove})
        return StoredImage.model_validate_json(answer)

    def index(self, folder: Path, *, prune: bool, progress: Callable[[Indexing], None]) -> Indexing:
        return self._jobs.run(Job(folders=[folder.absolute()], prune=prune), progress)

    def _check_model(self, name: str) -> None:
        from codir.runtime.bundle.files import names

        card = self.card()
        if not names(name, card):
            raise errors.InvalidInput(
                f"The service at {self._url} runs the model '{card.name}', not '{name}'. "
                "Name no model, or move the collection with `codir reindex --model`."
            )

    def _ask(
        self,
        method: str,
        route: str,
        image: Path | None = None,
        parameters: dict[str, Any] | None = None,
        **request: Any,
    ) -> bytes:
        given = {name: value for name, value in (parameters or {}).items() if value is not None}
        name = image.name.encode(errors="replace").decode() if image else ""
        files = {"file": (name, image.read_bytes())} if image else None
        try:
            answer = self._http.request(method, route, params=given, files=files, **request)
            if answer.is_success:
                return answer.content
            detail = answer.json()["detail"]
        except (httpx.HTTPError, ValueError) as error:
            raise errors.Unavailable(
                f"The service at {self._url} holds this data folder, but does not answer: {error}"
            ) from error
        if answer.status_code == 401:
            raise errors.InvalidInput(f"The service at {self._url} wants its key in CODIR_API_KEY.")
        raise _ERRORS.get(answer.status_code, errors.Unavailable)(detail)


def _label(name: str) -> str:
    return f"/labels/{quote(name, safe='', errors='replace')}".replace(".", "%2E")
