"""Predicting a column of a table: classes with inverse feature learning (IFL), and numbers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from codir.tabular.estimators import IFLClassifier, IFLFeatures, IFLRegressor

__all__ = ["IFLClassifier", "IFLFeatures", "IFLRegressor"]


def __getattr__(name: str) -> Any:
    # pandas, scikit-learn and LightGBM cost seconds and memory that a photo service never needs.
    if name in __all__:
        return getattr(import_module("codir.tabular.estimators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
