"""The web page's files."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

_WEB = Path(__file__).parents[2] / "web"
# A browser asks each time whether its copy is current, so an upgrade shows at once.
_REVALIDATE = {"Cache-Control": "no-cache"}


class _RevalidatedFiles(StaticFiles):
    """Static files that a browser must check for changes before it uses its copy."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_REVALIDATE)
        return response


def install(app: FastAPI) -> None:
    """Serve the page at `/`, and its files under `/static`."""
    # Windows' registry may say text/plain, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", _RevalidatedFiles(directory=_WEB / "static", check_dir=False))
    app.add_route("/", lambda request: FileResponse(_WEB / "index.html", headers=_REVALIDATE))
