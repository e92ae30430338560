"""Tag photos, search them with one object swapped for another, and classify tables.

The public names are listed in docs/python.md. Every other module may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from codir.errors import CodirError, InvalidInput, NotFound, Unavailable

if TYPE_CHECKING:
    from codir.gallery.gallery import Gallery
    from codir.gallery.inputs import Upload

__all__ = ["CodirError", "Gallery", "InvalidInput", "NotFound", "Unavailable", "Upload"]

# Loaded on first use, so that `codir --help` does not wait for ONNX Runtime.
_MODULES = {"Gallery": "codir.gallery.gallery", "Upload": "codir.gallery.inputs"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'codir' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
