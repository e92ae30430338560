"""Measure this checkout and another side by side, each with its own `benchmarks.scale`.

    python -m benchmarks.scale.compare OTHER SOURCE WORK [--sizes 10000 1000000] [--rounds 1]

OTHER is the other checkout. SOURCE is a data folder of real photos that both can open, so make it
with the older one. WORK gets a data folder for each checkout and size: a million records take 10 to
20 GB. A later run finds them filled, and only starts and searches again; delete a folder to time
its filling again. Prints a Markdown table for each size, with the medians of the rounds.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

THIS = Path(__file__).parents[2]
FILL_FIGURES = ["elapsed_s", "longest_wait_s"]
Figures = dict[str, float]


def count_service_processes(benchmark: psutil.Process) -> int:
    """Return how many processes the `codir serve` that `benchmark` started has now, or 0."""
    with suppress(psutil.Error):
        for child in benchmark.children():
            if "serve" in child.cmdline():
                return 1 + len(child.children(recursive=True))
    return 0


def run(checkout: Path, source: Path, folder: Path, size: int, queries: int) -> Figures:
    """Run a checkout's own benchmark on `folder`, and return the last value of each figure."""
    print(f"{folder.name}: {'searching' if queries else 'filling'}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, since opening it may migrate it beyond the other checkout's reach.
        copy = shutil.copytree(source, Path(scratch, "source"))
        arguments = [copy, folder, "--sizes", str(size), "--queries", str(queries)]
        with (log := Path(scratch, "figures")).open("w") as output:
            benchmark = psutil.Popen(
                [sys.executable, "-m", "benchmarks.scale", *arguments],
                cwd=checkout,
                env=os.environ | {"PYTHONPATH": str(checkout / "service")},
                stdout=output,
            )
        figures: Figures = {"processes": 0}
        while benchmark.poll() is None:
            figures["processes"] = max(figures["processes"], count_service_processes(benchmark))
            with suppress(psutil.TimeoutExpired):
                benchmark.wait(0.5)
        if benchmark.returncode:
            raise subprocess.CalledProcessError(benchmark.returncode, benchmark.args)
        for line in log.read_text().splitlines():
            for name, value in json.loads(line).items():
                if isinstance(value, dict):
                    figures |= {f"{name}: {part}": x for part, x in value.items()}
                else:
                    figures[name] = value
    return figures


def fill(checkout: Path, source: Path, folder: Path, size: int) -> Figures:
    """Fill `folder` unless an earlier run has, and return the figures of that filling."""
    saved = folder / "filling.json"
    if not saved.exists():
        resumed = folder.exists()  # Its time would be that of the rest alone.
        figures = run(checkout, source, folder, size, queries=0)
        saved.write_text(json.dumps({} if resumed else {x: figures[x] for x in FILL_FIGURES}))
    return {f"filling: {name}": x for name, x in json.loads(saved.read_text()).items()}


def print_table(size: int, this: dict[str, list[float]], other: dict[str, list[float]]) -> None:
    print(f"\n| {size:,} records | this | other | ratio |\n|---|---|---|---|")
    for name in this:
        if name in other and name not in ("records", "real_photos", "their_mean_preview_kb"):
            ours, theirs = statistics.median(this[name]), statistics.median(other[name])
            ratio = f"{ours / theirs:.2f}" if theirs else ""
            print(f"| {name} | {ours:g} | {theirs:g} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "other", "source", "work":
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=1, help="How often each is searched.")
    options = parser.parse_args()
    checkouts = {"this": THIS, "other": options.other}
    for size in options.sizes:
        figures: dict[str, dict[str, list[float]]] = {x: defaultdict(list) for x in checkouts}
        for _ in range(options.rounds):
            for side, checkout in checkouts.items():
                job = checkout, options.source, options.work / f"{side}-{size}", size
                for name, value in (fill(*job) | run(*job, options.queries)).items():
                    figures[side][name].append(value)
        print_table(size, **figures)


if __name__ == "__main__":
    main()
