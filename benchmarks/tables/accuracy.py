"""Cross-validated accuracy of the table classifier, beside plain LightGBM.

    python -m benchmarks.tables.accuracy lightgbm FOLDER    every CSV file in FOLDER
    python -m benchmarks.tables.accuracy thirds FOLDER      tables with a number in `target`, to be
                                                            sorted into its thirds
    python -m benchmarks.tables.accuracy paper FOLDER       Table II of the IFL paper

In each file the label column is `class`, and an empty cell is missing. With `--results FILE`, each
table's scores are kept as they come, and a later run does only the tables that are not there yet.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from codir.tabular import IFLClassifier

MAX_ROWS = 2500
COMPARED = {
    "LightGBM": LGBMClassifier(verbose=-1, n_jobs=1),
    "blend": IFLClassifier(),
    "blend, no IFL": IFLClassifier(features=()),
}
BASELINES = {
    "Naive Bayes": GaussianNB(),
    "KNN": make_pipeline(StandardScaler(), KNeighborsClassifier()),
    "Tree": DecisionTreeClassifier(random_state=0),
    # The paper used MATLAB, whose boosted ensemble is 100 trees of 10 splits.
    "Ensemble": HistGradientBoostingClassifier(max_leaf_nodes=11, early_stopping=False),
}
# As printed: the folds of Table IV, then Table II's accuracy and F1 for the baselines and IFL.
PRINTED = {
    "cryotherapy": (10, (90.98, 90.54, 93.21, 87.91, 96.67), (91.09, 89.94, 92.21, 86.56, 96.66)),
    "heart": (10, (78.64, 81.15, 78.27, 78.90, 85.93), (79.10, 79.75, 76.27, 77.73, 85.67)),
    "segment": (10, (88.44, 96.00, 94.39, 97.61, 98.07), (88.98, 96.07, 93.93, 97.62, 98.04)),
    "glass": (5, (61.55, 75.12, 69.25, 74.70, 78.50), (53.96, 74.77, 65.71, 70.85, 78.09)),
    "magic": (10, (76.03, 82.44, 82.14, 86.99, 87.53), (69.07, 80.13, 80.84, 85.49, 85.97)),
    "diabetes": (5, (71.93, 69.50, 71.18, 71.81, 77.21), (67.97, 65.69, 68.25, 68.83, 74.56)),
    "ionosphere": (5, (89.61, 90.11, 88.35, 92.57, 96.01), (90.19, 89.56, 86.91, 92.43, 95.64)),
    "spambase": (10, (52.41, 91.84, 91.86, 95.52, 95.83), (51.47, 91.29, 91.27, 94.64, 95.62)),
    "credit": (10, (71.93, 72.76, 73.94, 80.72, 81.09), (49.79, 61.10, 62.38, 67.14, 67.83)),
}


def load(file, max_rows=None, target="class"):
    frame = pd.read_csv(file, dtype={"class": str}, keep_default_na=False, na_values=[""])
    if max_rows and len(frame) > max_rows:
        frame = frame.sample(max_rows, random_state=0)
    y = frame.pop(target)
    y = pd.factorize(y, sort=True)[0] if target == "class" else y.to_numpy(float)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    # LightGBM refuses some characters in a column's name.
    return frame.set_axis([f"x{i}" for i in range(frame.shape[1])], axis=1), y


def cross_validate(models, frame, y, folds):
    found = {name: np.zeros((len(y), y.max() + 1)) for name in models}
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=0).split(frame, y):
        for name, model in models.items():
            fitted = clone(model).fit(frame.iloc[train], y[train])
            found[name][np.ix_(test, fitted.classes_)] = fitted.predict_proba(frame.iloc[test])
    return {
        name: {
            "accuracy": round(100 * (p.argmax(axis=1) == y).mean(), 3),
            "F1": round(100 * f1_score(y, p.argmax(axis=1), average="macro"), 3),
            "log-loss": round(-np.log(np.maximum(p[np.arange(len(y)), y], 1e-15)).mean(), 5),
        }
        for name, p in found.items()
    }


def against_lightgbm(file):
    return cross_validate(COMPARED, *load(file, MAX_ROWS), folds=5)


def in_thirds(file):
    frame, y = load(file, 1000, "target")
    models = {name: COMPARED[name] for name in ("LightGBM", "blend")}
    return cross_validate(models, frame, pd.qcut(y, 3, labels=False), folds=5)


def as_in_the_paper(file):
    paper = IFLClassifier("paper", preset=file.stem.removesuffix("base"))
    readings = {"paper": paper, "paper, whole": clone(paper).set_params(average_folds=False)}
    others = {name: COMPARED[name] for name in ("LightGBM", "blend")}
    return cross_validate(BASELINES | readings | others, *load(file), PRINTED[file.stem][0])


def show(results, measure, with_printed):
    """A Markdown table, and each model's mean gain over LightGBM with its standard error."""
    scores = pd.DataFrame({t: {m: s[measure] for m, s in r.items()} for t, r in results.items()}).T
    gains = scores.sub(scores["LightGBM"], axis=0)
    scores.loc["mean"] = scores.mean()
    digits = 3 if measure == "log-loss" else 1
    cells = scores.map(lambda value: f"{value:.{digits}f}")
    if with_printed and measure != "log-loss":
        rows = {table: PRINTED[table][1 if measure == "accuracy" else 2] for table in results}
        printed = pd.DataFrame(rows, index=[*BASELINES, "paper"]).T
        printed.loc["mean"] = printed.mean()
        cells[printed.columns] += printed.map(lambda value: f" ({value:.1f})")
    print(f"\n| {measure} | {' | '.join(cells.columns)} |\n{'|---' * (cells.shape[1] + 1)}|")
    for table, row in cells.iterrows():
        print(f"| {table} | {' | '.join(row)} |")
    print()
    if "blend, no IFL" in gains:
        gains["the IFL features' part"] = gains["blend"] - gains["blend, no IFL"]
    for name, gain in gains.drop(columns=["LightGBM", *BASELINES], errors="ignore").items():
        print(f"{name}: {gain.mean():+.{digits + 1}f} +- {gain.sem():.{digits + 1}f}")


MEASURES = {"lightgbm": against_lightgbm, "thirds": in_thirds, "paper": as_in_the_paper}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("against", choices=list(MEASURES))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--results", type=Path)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class")

    paper = options.against == "paper"
    names = list(PRINTED) if paper else sorted(file.stem for file in options.folder.glob("*.csv"))
    kept = options.results
    results = json.loads(kept.read_text()) if kept and kept.exists() else {}
    for name in options.only or names:
        if name not in results:
            results[name] = MEASURES[options.against](options.folder / f"{name}.csv")
            if kept:
                kept.write_text(json.dumps(results, indent=1) + "\n")
    for measure in ("accuracy", "F1", "log-loss"):
        show({name: results[name] for name in names if name in results}, measure, paper)


if __name__ == "__main__":
    main()
