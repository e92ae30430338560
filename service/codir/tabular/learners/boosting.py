"""Gradient-boosted trees, through LightGBM."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from codir.errors import Unavailable

try:
    import lightgbm
except OSError as error:
    # Its wheels bring everything but OpenMP.
    if "libgomp" not in str(error) and "libomp" not in str(error):
        raise Unavailable(f"LightGBM does not load: {error}. Install it again.") from error
    raise Unavailable(
        "Tables need the OpenMP library, which this system lacks. Install "
        + (
            "libomp: `brew install libomp`."
            if "libomp" in str(error)
            else "libgomp1: `apt install libgomp1`, or `dnf install libgomp`."
        )
    ) from error

# Fits run side by side instead. LightGBM's thread count is one setting for the whole process, and
# its threads spin while they wait, which costs dearly beside a busy photo service.
THREADS = 1

Booster = Annotated[
    lightgbm.Booster,
    PlainValidator(lambda text: lightgbm.Booster(model_str=text)),
    PlainSerializer(lambda booster: booster.model_to_string()),
]


@dataclass(frozen=True)
class Boosted:
    booster: Booster

    @classmethod
    def fit(
        cls, x: np.ndarray, y: np.ndarray, categorical: np.ndarray, **parameters: Any
    ) -> "Boosted":
        """Train with LightGBM's defaults, but for `parameters`.

        Floats are regressed. Otherwise every class from 0 to max(y) must have a row.
        """
        if y.dtype.kind == "f":
            parameters |= {"objective": "regression"}
        elif y.max() > 1:
            parameters |= {"objective": "multiclass", "num_class": int(y.max()) + 1}
        else:
            parameters |= {"objective": "binary"}
        parameters |= {
            "verbose": -1,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": THREADS,
        }
        data = lightgbm.Dataset(x, y, categorical_feature=np.flatnonzero(categorical).tolist())
        return cls(lightgbm.train(parameters, data))

    def values(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster.predict(x, num_threads=THREADS))

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        p = self.values(x)
        return p if p.ndim == 2 else np.column_stack([1 - p, p])

    @property
    def importance(self) -> np.ndarray:
        return self.booster.feature_importance("gain")


def parameters_for_size(rows: int, trees: int) -> dict[str, Any]:
    """Return parameters for so many rows: small trees where the defaults overfit, else larger."""
    return {
        "num_iterations": round(trees * np.clip(np.sqrt(rows / 2500), 1, 3)),
        "num_leaves": int(np.clip(np.sqrt(rows) / 5, 8, 96)),
        "learning_rate": 0.08,
        "min_data_in_leaf": int(np.clip(rows // 500, 5, 50)),
        "lambda_l2": 1.0,
        "feature_fraction_bynode": 0.5,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "max_bin": 63 if rows < 10_000 else 255,
        "min_data_per_group": int(np.clip(rows // 200, 10, 100)),
    }
