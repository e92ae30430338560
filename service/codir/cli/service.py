"""`codir serve`."""

from pathlib import Path
from typing import Annotated

import typer

from codir.cli import options
from codir.errors import Unavailable


def serve(
    folder: Annotated[
        Path | None,
        typer.Argument(
            help="Photos to index meanwhile. Nothing is written there.",
            exists=True,
            file_okay=False,
        ),
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="Default: 127.0.0.1. 0.0.0.0 lets other machines in.")
    ] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8000. 0 picks a free one.")] = None,
    workers: Annotated[
        int | None, typer.Option(help="API processes. Several need CODIR_QDRANT_URL.")
    ] = None,
    data_dir: options.DataDir = None,
    model: options.Model = None,
) -> None:
    """Run the service and its web page."""
    from codir.api import server
    from codir.api.mailbox import Mailbox

    settings = options.settings(
        host=host, port=port, workers=workers, data_dir=data_dir, model=model
    )
    if not settings.qdrant_url and (url := Mailbox(settings.data_dir).service_url()):
        raise Unavailable(
            f"The service at {url} already holds {settings.data_dir}. "
            "Give it more photos with `codir index FOLDER`, or choose another --data-dir."
        )
    server.serve(settings, folder.absolute() if folder else None)
