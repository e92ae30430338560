"""How intervals hold beyond the training range, and how often rows are flagged `unusual`.

    python -m benchmarks.tables.unusual intervals FOLDER    tables with a number in `target`
    python -m benchmarks.tables.unusual flags FOLDER...     those, and tables with a `class`

`intervals` takes the figures of random folds from the card. It then holds out the fifth of the rows
that is lowest in the most important column of numbers, and then the highest fifth. `flags` counts
the flagged rows of a random third.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.printing import show
from codir import Tables


def outer_fifths(values):
    return values < values.quantile(0.2), values > values.quantile(0.8)


def intervals(frame):
    options = {"target": "target", "task": "regression"}
    with tempfile.TemporaryDirectory() as folder:
        card = Tables(folder).fit("whole", frame, **options)
    numbers = {c.name for c in card.columns if c.type == "number" and c.distinct > 10}
    column = next(name for name in card.importance if name in numbers)
    found = [100 * card.validation.coverage, card.validation.width]
    for beyond in outer_fifths(frame[column]):
        answers = Tables().predict(frame[beyond], train=frame[~beyond], **options).predictions
        value, low, high = np.array([(each.value, each.low, each.high) for each in answers]).T
        y = frame["target"][beyond].to_numpy()
        held, width = ((low <= y) & (y <= high)).mean(), np.median(high - low)
        found += [100 * held, width / card.validation.width, np.sqrt(np.square(value - y).mean())]
    return found


def flags(frame):
    test, train = frame[: len(frame) // 3], frame[len(frame) // 3 :]
    target, task = ("class", "classification") if "class" in frame else ("target", "regression")
    found = Tables().predict(test, train=train, target=target, task=task).predictions
    flagged = sum(bool(each.unusual) for each in found)
    return len(test), flagged, 100 * flagged / len(test)


def load(file, rows):
    frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
    return frame.sample(min(len(frame), rows), random_state=0)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=["intervals", "flags"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--rows", type=int, default=500, help="the most of each table")
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    options = parser.parse_args()
    files = [file for folder in options.folders for file in sorted(folder.glob("*.csv"))]
    files = [file for file in files if not options.only or file.stem in options.only]
    parts = "holds, %", "times the usual width", "RMSE"
    beyond = [f"{side}: {part}" for side in ("below", "above") for part in parts]
    measure, header = {
        "intervals": (intervals, ["random: holds, %", "width", *beyond]),
        "flags": (flags, ["rows", "flagged", "%"]),
    }[options.measure]
    rows = ((file.stem, *measure(load(file, options.rows))) for file in files)
    show(options.measure, ["table", *header], rows)


if __name__ == "__main__":
    main()
