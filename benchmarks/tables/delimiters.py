"""How often the delimiter of an awkward CSV file is found, by codir and by `csv.Sniffer`.

    python -m benchmarks.tables.delimiters

The files are generated: titles, footers, decimal commas, short rows, and cells and names that hold
the other delimiters. The sniffer was developed on seed 0, so figures are reported on another.
"""

import argparse
import csv
import io
import random
from collections import Counter

from codir.table_io.delimited import sniff_delimiter

NAMES = ["id", "city", "Price (EUR)", "Weight, kg", "tags", "note", "born on", "x1", "class"]
TITLES = ["Report", "Customers, by plan", "Exported: May 1, 2024", "Sales | Q1", "Draft; internal"]
CELLS = [
    lambda rng: str(rng.randrange(1000)),
    lambda rng: f"{rng.uniform(0, 99):.2f}",
    lambda rng: f"{rng.uniform(0, 99):.2f}".replace(".", ","),
    lambda rng: f"{rng.randrange(10**7):,}",
    lambda rng: f"2024-03-{rng.randrange(10, 29)}",
    lambda rng: rng.choice(["red", "green", "", "O'Neil", '5" nail']),
    lambda rng: rng.choice(["Smith, John", "Lee, Ann"]),
    lambda rng: "|".join(rng.sample("abcd", rng.randint(1, 4))),
    lambda rng: "; ".join(rng.sample(["sea", "sun", "dog"], rng.randint(2, 3))),
    lambda rng: rng.choice(["Good, but slow; fine", "Two\nlines", "ok"]),
]


def generated(rng):
    """Return a file's text, its delimiter and its column names."""
    delimiter, names = rng.choice(",,,;;\t|"), rng.sample(NAMES, rng.randint(2, 7))
    columns = rng.choices(CELLS, k=len(names))
    rows = [[cell(rng) for cell in columns] for _ in range(rng.choice([1, 3, 10, 80]))]
    if rng.random() < 0.1 and len(names) > 2:
        rows = [row[: len(row) - (rng.random() < 0.3)] for row in rows]
    text = io.StringIO()
    if rng.random() < 0.3:
        text.writelines(f"{title}\r\n" for title in rng.sample(TITLES, rng.randint(1, 3)))
    quoting = csv.QUOTE_ALL if rng.random() < 0.15 else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([names, *rows])
    if rng.random() < 0.1:
        text.write(rng.choice(TITLES))
    return text.getvalue(), delimiter, names


def standard_library(text):
    try:
        return csv.Sniffer().sniff(text, ",;\t|").delimiter
    except csv.Error:
        return ","


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng, right = random.Random(arguments.seed), Counter()
    for _ in range(arguments.files):
        text, delimiter, names = generated(rng)
        right["codir, given the target's name"] += sniff_delimiter(text, names[-1:]) == delimiter
        right["codir, given no name"] += sniff_delimiter(text, ()) == delimiter
        right["csv.Sniffer"] += standard_library(text) == delimiter
    for sniffer, count in right.items():
        print(f"{count / arguments.files:6.1%}  {sniffer}")


if __name__ == "__main__":
    main()
