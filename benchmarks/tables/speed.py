"""Time and memory of a table fit, and the time that a stored model takes to answer one row.

    python -m benchmarks.tables.speed             generated tables of 3,000 to 300,000 rows
    python -m benchmarks.tables.speed --regression --rows 10000 100000
    python -m benchmarks.tables.speed FOLDER      each CSV file in FOLDER, cut to 2,500 rows

A fit is all that PUT /tabular/models/{name} does: read the CSV, fit, validate and store. Each runs
in a new process, whose peak memory is given less what the imports took. Linux only.
"""

import argparse
import json
import multiprocessing
import re
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification, make_friedman1

from codir import Tables


def generated(rows, regression):
    if regression:
        x, y = make_friedman1(rows, 20, noise=1, random_state=0)
    else:
        x, y = make_classification(rows, 20, n_informative=10, n_classes=3, random_state=0)
    frame = pd.DataFrame(x.round(4)).add_prefix("x")
    frame["x0"] = pd.qcut(frame["x0"], 8, labels=list("abcdefgh"))
    return frame.assign(**{"class": y})


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(file, one_row):
    tables = Tables(file.parent)
    before, start = peak_megabytes(), time.perf_counter()
    scores = tables.fit("model", file, "class").validation
    seconds, memory = time.perf_counter() - start, peak_megabytes() - before
    answers = []
    for _ in range(100):
        start = time.perf_counter()
        tables.predict(one_row, "model").json()
        answers.append(time.perf_counter() - start)
    return {
        "fit, s": seconds,
        "memory, MB": memory,
        "file, MB": (file.parent / "tables/model.model").stat().st_size / 2**20,
        "one row, ms": 1000 * statistics.median(answers),
        **{
            f"{name} {measure}, %": 100 * getattr(found, measure)
            for name, found in [("codir's", scores.model), ("LightGBM's", scores.baseline)]
            for measure in {"accuracy", "r2"} & set(dict(found))
        },
    }


def measure_apart(frame):
    one_row = json.dumps(frame[:1].to_dict("records")).encode()
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn) as pool:
        frame.to_csv(Path(folder) / "table.csv", index=False)
        return {"rows": len(frame)} | pool.submit(
            measure, Path(folder) / "table.csv", one_row
        ).result()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, nargs="+", default=[3000, 30_000, 300_000])
    parser.add_argument("--regression", action="store_true")
    options = parser.parse_args()
    found = {}
    if options.folder:
        for file in sorted(options.folder.glob("*.csv")):
            frame = pd.read_csv(file, dtype=str, keep_default_na=False)
            found[file.stem] = measure_apart(frame.sample(min(len(frame), 2500), random_state=0))
    else:
        found = {
            f"generated {rows}": measure_apart(generated(rows, options.regression))
            for rows in options.rows
        }
    results = pd.DataFrame.from_dict(found, orient="index")
    if not options.folder:
        growth = results / results.shift()
        results["time, times"], results["memory, times"] = growth["fit, s"], growth["memory, MB"]
    print(results.round(1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
