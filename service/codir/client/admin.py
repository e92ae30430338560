"""The collections and keys of a running service. `Collections` and `Keys` describe the methods."""

from codir.client.connection import Connection, segment
from codir.gallery.admin import messages
from codir.store.collection_ref import checked_name


class RemoteCollections:
    """`gallery.collections` over HTTP."""

    def __init__(self, connection: Connection) -> None:
        self._http = connection

    def create(self, name: str, model: str | None = None) -> messages.CollectionState:
        body = messages.CollectionRequest.of(model=model)
        return self._http.fetch(messages.CollectionState, "PUT", _path(name), body=body)

    def get(self, name: str) -> messages.CollectionState:
        return self._http.fetch(messages.CollectionState, "GET", _path(name))

    def list(self) -> messages.CollectionListing:
        return self._http.fetch(messages.CollectionListing, "GET", "/collections")

    def delete(self, name: str, *, confirm: str | None = None) -> None:
        self._http.send("DELETE", _path(name), messages.DeleteCollectionRequest.of(confirm=confirm))


class RemoteKeys:
    """`gallery.keys` over HTTP."""

    def __init__(self, connection: Connection) -> None:
        self._http = connection

    def create(
        self, collection: str, access: messages.KeyAccess, name: str | None = None
    ) -> messages.NewKey:
        body = messages.KeyRequest.from_arguments(locals())
        return self._http.fetch(messages.NewKey, "POST", "/keys", body=body)

    def list(self) -> messages.KeyListing:
        return self._http.fetch(messages.KeyListing, "GET", "/keys")

    def revoke(self, id: str) -> None:
        self._http.send("DELETE", f"/keys/{segment(id)}")


def _path(name: str) -> str:
    return f"/collections/{checked_name(name)}"
