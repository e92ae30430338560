"""Cross-validated error of the regressor beside plain LightGBM, and how often its interval holds.

    python -m benchmarks.tables.regression FOLDER           every CSV file in FOLDER, whole
    python -m benchmarks.tables.regression FOLDER --ifl     with and without IFL's features

In each file the number to predict is `target`. With --ifl, a table is cut to 600 rows, and the
features are those of five classes: the fifths of the target.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.model_selection import KFold

from benchmarks.printing import show
from benchmarks.tables.accuracy import load
from codir.tabular import IFLFeatures, IFLRegressor


def folds(frame, y):
    for train, test in KFold(5, shuffle=True, random_state=0).split(frame):
        yield frame.iloc[train], y[train], frame.iloc[test], test


def rmse(found, y):
    return float(np.sqrt(np.square(found - y).mean()))


def against_lightgbm(file):
    frame, y = load(file, target="target")
    ours, plain, interval = np.empty(len(y)), np.empty(len(y)), np.empty((len(y), 2))
    for train, known, asked, test in folds(frame, y):
        model = IFLRegressor().fit(train, known)
        ours[test], interval[test] = model.predict(asked), model.predict_interval(asked)
        plain[test] = LGBMRegressor(verbose=-1, n_jobs=1).fit(train, known).predict(asked)
    held = 100 * ((interval[:, 0] <= y) & (y <= interval[:, 1])).mean()
    return len(y), rmse(plain, y), rmse(ours, y), 100 - 100 * rmse(ours, y) / rmse(plain, y), held


def with_features(file):
    frame, y = load(file, 600, "target")
    without, extended = np.empty(len(y)), np.empty(len(y))
    for train, known, asked, test in folds(frame, y):
        without[test] = IFLRegressor().fit(train, known).predict(asked)
        learner = IFLFeatures().set_output(transform="pandas")
        fifths = pd.qcut(known, 5, labels=False, duplicates="drop")
        model = IFLRegressor().fit(train.join(learner.fit_transform(train, fifths)), known)
        extended[test] = model.predict(asked.join(learner.transform(asked)))
    before, after = rmse(without, y), rmse(extended, y)
    return len(y), before, after, 100 - 100 * after / before


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ifl", action="store_true")
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    options = parser.parse_args()
    measure = with_features if options.ifl else against_lightgbm
    names = options.only or sorted(file.stem for file in options.folder.glob("*.csv"))

    def rows():
        found = []
        for name in names:
            found.append(measure(options.folder / f"{name}.csv"))
            yield name, *found[-1]
        yield "mean", "", "", "", *np.mean(found, axis=0)[3:]

    header = ["LightGBM", "codir", "less, %", "interval holds, %"]
    header = ["without", "with", "less, %"] if options.ifl else header
    show("RMSE", ["table", "rows", *header], rows())


if __name__ == "__main__":
    main()
