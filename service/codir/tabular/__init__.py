"""Classification of tables by inverse feature learning (IFL)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from codir.tabular.estimators import IFLClassifier, IFLFeatures

__all__ = ["IFLClassifier", "IFLFeatures"]


def __getattr__(name: str) -> Any:
    # pandas, scikit-learn and LightGBM cost seconds and memory that a photo service never needs.
    if name in __all__:
        return getattr(import_module("codir.tabular.estimators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
