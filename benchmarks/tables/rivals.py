"""The classifier beside default CatBoost and LightGBM: accuracy, log-loss and the time of a fit.

    pip install catboost
    python -m benchmarks.tables.rivals FOLDER

The tables are scikit-learn's iris, wine and breast cancer, and those in FOLDER, whose number in
`target` is sorted into its thirds. None had a part in the blend's design. Each is cut to 500 rows,
and has three stratified folds. Every model may use all cores.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import datasets
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from benchmarks.printing import show
from benchmarks.tables.accuracy import load
from codir.tabular import IFLClassifier

MAX_ROWS = 500
FOLDS = 3
MODELS = {
    "LightGBM": lambda _: LGBMClassifier(verbose=-1),
    "CatBoost": lambda categories: CatBoostClassifier(
        cat_features=categories, verbose=0, allow_writing_files=False
    ),
    "blend": lambda _: IFLClassifier(),
}


def tables(folder):
    for name in "iris", "wine", "breast_cancer":
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        frame = frame.sample(min(len(frame), MAX_ROWS), random_state=0)
        yield name, frame.drop(columns="target"), frame["target"].to_numpy()
    for file in sorted(folder.glob("*.csv")):
        frame, y = load(file, MAX_ROWS, "target")
        yield file.stem, frame, pd.qcut(y, 3, labels=False)


def score(make, frame, y):
    """Return a model's accuracy, its log-loss, and the seconds that one fit takes."""
    found, seconds = np.zeros((len(y), y.max() + 1)), 0
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(frame, y):
        model, start = make(list(frame.select_dtypes("category"))), time.perf_counter()
        model.fit(frame.iloc[train], y[train])
        seconds += (time.perf_counter() - start) / FOLDS
        found[test] = model.predict_proba(frame.iloc[test])
    return 100 * (found.argmax(axis=1) == y).mean(), log_loss(y, found), seconds


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder, found = parser.parse_args().folder, []

    def rows():
        for name, frame, y in tables(folder):
            found.append(np.array([score(make, frame, y) for make in MODELS.values()]).T.ravel())
            yield name, *found[-1]
        yield "mean", *np.mean(found, axis=0)

    measures = "accuracy", "log-loss", "fit, s"
    show("Rivals", ["table", *(f"{m}: {name}" for m in measures for name in MODELS)], rows())
    gains = pd.Series([row[2] - row[1] for row in found])
    print(f"\nblend over CatBoost: {gains.mean():+.1f} +- {gains.sem():.1f} points")


if __name__ == "__main__":
    main()
