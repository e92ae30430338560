"""What can be set on a fit, and the settings of the paper's Table IV."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from codir.errors import InvalidInput
from codir.tabular.results import Method

Metric = Literal["euclidean", "cityblock", "cosine", "jaccard", "minkowski"]

FEATURES = {
    "paper": ("1.0", "1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "2.4"),
    "blend": ("nearest", "third", "tenth", "mean", "centroid", "shift", "mahalanobis", "density"),
}

EU, CB, JA = "euclidean", "cityblock", "jaccard"
# Inner folds r, clusters k, features, and the metrics of layers 1 to 3.
# The paper gives Heart no metric for layer 3; it takes layer 1's, as most other rows do.
PRESETS = {
    "cryotherapy": (5, 5, ("2.2",), (CB, JA, CB)),
    "heart": (2, 3, ("1.0", "1.2", "1.3"), (EU, CB, EU)),
    "segment": (5, 5, ("1.0", "1.1", "2.1", "2.4"), (CB, JA, CB)),
    "glass": (5, 3, ("1.1",), (EU, JA, JA)),
    "magic": (5, 10, ("2.1", "2.4"), (EU, JA, EU)),
    "diabetes": (2, 10, ("2.1", "2.4"), (EU, JA, EU)),
    "credit": (5, 10, ("1.0", "1.1"), (CB, JA, CB)),
    "ionosphere": (5, 5, ("1.0",), (CB, JA, EU)),
    "spam": (3, 15, ("2.3",), (EU, JA, JA)),
}


@dataclass(frozen=True)
class Hyperparameters:
    """The parameters of the estimators, where each is described."""

    method: Method = "blend"
    inner_folds: int = 5
    n_clusters: int | None = None
    features: tuple[str, ...] | None = None
    metrics: tuple[Metric, Metric, Metric] = ("euclidean", "euclidean", "euclidean")
    minkowski_p: float = 3.0
    strategy: Literal["nearest", "recluster"] = "nearest"
    average_folds: bool = True
    n_estimators: int = 100
    seed: int = 0

    def __post_init__(self) -> None:
        require_one_of("method", self.method, tuple(FEATURES))
        require_one_of("strategy", self.strategy, ("nearest", "recluster"))
        for feature in self.chosen_features:
            require_one_of("each of features", feature, FEATURES[self.method])
        if len(self.metrics) != 3:
            raise InvalidInput("metrics takes one name, or three: one for each layer.")
        for metric in self.metrics:
            require_one_of("each of metrics", metric, get_args(Metric))
        for name, least in (("inner_folds", 2), ("n_clusters", 1), ("n_estimators", 1)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InvalidInput(f"{name} must be a whole number from {least}, not {value!r}.")
        if not self.minkowski_p > 0:
            raise InvalidInput(f"minkowski_p must be above 0, not {self.minkowski_p!r}.")

    @property
    def chosen_features(self) -> tuple[str, ...]:
        return FEATURES[self.method] if self.features is None else self.features


def require_one_of(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InvalidInput(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
