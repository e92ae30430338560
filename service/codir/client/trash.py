"""The trash of a gallery behind a running service. `BaseTrash` describes the methods."""

from codir.client.connection import Connection, segment
from codir.gallery import requests, results
from codir.gallery.trash.interface import BaseTrash


class RemoteTrash(BaseTrash):
    """`gallery.trash` over HTTP."""

    def __init__(self, connection: Connection) -> None:
        self._http = connection

    def preview(self, id: str) -> bytes:
        return self._http.send("GET", f"/trash/{segment(id)}/preview").content

    def _images(self, page: requests.PageRequest) -> results.TrashListing:
        return self._http.fetch(results.TrashListing, "GET", "/trash", page)

    def _restore(self, request: requests.RestoreRequest) -> results.Restored:
        return self._http.fetch(results.Restored, "POST", "/trash/restore", request)

    def _erase(self, request: requests.EraseRequest) -> None:
        self._http.send("DELETE", "/trash", request)
