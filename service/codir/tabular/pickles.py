"""A pickle names each class by its module. These are the released names that have changed."""

import sys
from types import ModuleType
from typing import Any

from codir.tabular.columns.encoding import Column
from codir.tabular.dataset.rows import Rows
from codir.tabular.dataset.scaling import Scaler
from codir.tabular.ifl.clusters import Clusters
from codir.tabular.ifl.distances import MetricSpace, Profile, Profiles
from codir.tabular.ifl.inner_folding import PaperFeatures
from codir.tabular.learners.blend import Blend, Ensemble
from codir.tabular.learners.boosting import Boosted
from codir.tabular.learners.classifier import Classifier
from codir.tabular.learners.forest import Forest
from codir.tabular.learners.kernel import Kernel
from codir.tabular.learners.linear import Linear, Stack
from codir.tabular.learners.paper import PaperClassifier
from codir.tabular.learners.regression import RegressionEnsemble
from codir.tabular.settings import Hyperparameters


class _ReleasedBlend:
    """Becomes a `Blend` as it is loaded. Its `ensemble` had another name."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        state["ensemble"] = state.pop("panel")
        vars(self).update(state)
        self.__class__ = Blend  # type: ignore[assignment]


_RELEASED: dict[str, dict[str, type]] = {
    "blend": {"Blend": _ReleasedBlend, "Panel": Ensemble},
    "boosting": {"Boosted": Boosted},
    "classifier": {"Classifier": Classifier, "Rows": Rows},
    "clusters": {"Clusters": Clusters},
    "columns": {"Column": Column},
    "distances": {"Profile": Profile, "Profiles": Profiles, "Space": MetricSpace},
    "forest": {"Forest": Forest},
    "kernel": {"Kernel": Kernel},
    "linear": {"Linear": Linear, "Stack": Stack},
    "paper": {"Paper": PaperClassifier, "PaperFeatures": PaperFeatures},
    "scaling": {"Scaler": Scaler},
    # Version 0.2's, in modules that still exist. 0.1 wrote the last one too.
    "ifl.distances": {"Space": MetricSpace},
    "learners.paper": {"Paper": PaperClassifier},
    "learners.regression": {"Ensemble": RegressionEnsemble},
    "settings": {"Settings": Hyperparameters},
}


def restore_released_names() -> None:
    """Make each released name importable again, as today's class."""
    for module, classes in _RELEASED.items():
        name = f"codir.tabular.{module}"
        vars(sys.modules.setdefault(name, ModuleType(name))).update(classes)
