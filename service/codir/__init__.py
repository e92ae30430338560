"""Tag photos, search them with one object swapped for another, and classify tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from codir.errors import CodirError, InvalidInput, NotFound, Unavailable

if TYPE_CHECKING:
    from codir.gallery import Gallery, Upload

__all__ = ["CodirError", "Gallery", "InvalidInput", "NotFound", "Unavailable", "Upload"]


def __getattr__(name: str) -> Any:
    # On first use, so that `codir --help` does not wait for ONNX Runtime.
    if name in __all__:
        return getattr(import_module("codir.gallery"), name)
    raise AttributeError(f"module 'codir' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
