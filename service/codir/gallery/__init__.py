"""The use cases. The routes, the shell and Python programs all call these."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from codir.gallery.gallery import Gallery
    from codir.gallery.inputs import Upload
    from codir.gallery.upkeep import backup, reindex, restore

__all__ = ["Gallery", "Upload", "backup", "reindex", "restore"]

# Loaded on first use, so that the result types can be imported without the model's libraries.
_MODULES = {"Gallery": "gallery", "Upload": "inputs"}


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"codir.gallery.{_MODULES.get(name, 'upkeep')}"), name)
    raise AttributeError(f"module 'codir.gallery' has no attribute {name!r}")
