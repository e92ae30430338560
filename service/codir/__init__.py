"""Tag photos, search them with an object swapped, and predict a column of a table.

docs/reference/python.md lists the public names. All others may change.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from codir.errors import CodirError, InvalidInput, NotFound, Unavailable

if TYPE_CHECKING:
    from codir.client.gallery import connect
    from codir.gallery.gallery import Gallery
    from codir.gallery.inputs import Upload
    from codir.tabular.tables import Tables

__all__ = [
    "CodirError",
    "Gallery",
    "InvalidInput",
    "NotFound",
    "Tables",
    "Unavailable",
    "Upload",
    "connect",
]

# Both libraries report to their makers unless told not to, and read this when they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Loaded on first use, so that `codir --help` does not wait for ONNX Runtime.
_MODULES = {
    "Gallery": "codir.gallery.gallery",
    "Tables": "codir.tabular.tables",
    "Upload": "codir.gallery.inputs",
    "connect": "codir.client.gallery",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'codir' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
