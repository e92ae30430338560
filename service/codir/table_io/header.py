"""Which of a grid's first rows is the header, and what it names the columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import accumulate, pairwise, zip_longest

import numpy as np

from codir.errors import InvalidInput
from codir.table_io.table import join_some, name_key, quote

_FIGURE = re.compile(r"[-+(]?[$€£]?\d[\d.,:/ -]*[%€)]?")  # a number, a date or a time
LONGEST_HEADING = 200  # characters that are copied into the name of each column below


def find_header(rows: list[list[str]], expected: Collection[str]) -> int:
    """Return the index of the header: the row with the most `expected` names, then the fullest."""
    filled = [[bool(cell.strip()) for cell in cells] for cells in rows]
    counts = list(map(sum, filled))
    usual = np.percentile(counts[len(rows) // 2 :], 75, method="lower")
    # A data frame's index is saved under an empty header.
    indexed = all(cells[0] for cells in filled[len(rows) // 2 :])
    widths = [min(count + (indexed > filled[i][0]), usual) for i, count in enumerate(counts)]
    first_full = widths.index(usual)
    matches = [count_names(cells, expected) for cells in rows]
    best = max(range(len(rows)), key=lambda i: (matches[i], widths[i]))
    # A name that recurs further down is a value: the caller named a label, and not its column.
    recurs = any(
        matches[i] and _names(rows[i]) != _names(rows[best]) for i in range(best + 1, len(rows))
    )
    return min(best, first_full) if matches[best] == 1 and recurs else best


def count_names(cells: Iterable[str], expected: Collection[str]) -> int:
    """Return how many of the `expected` names are among the cells."""
    return len(set(map(name_key, expected)).intersection(map(name_key, cells)) - {""})


def _names(cells: Iterable[str]) -> list[str]:
    return sorted(filter(None, map(name_key, cells)))


def two_row_header(
    rows: list[list[str]], near: int, expected: Collection[str]
) -> tuple[int, list[str]] | None:
    """Return the lower row's index and the names, if headings span columns above their names."""
    wanted = set(map(name_key, expected)) - {""}
    for lower in range(1, min(near + 2, len(rows) - 1)):
        top, bottom, *body = (
            [cell.strip() for cell in cells]
            for cells in zip(*zip_longest(*rows[lower - 1 :], fillvalue=""), strict=True)
        )
        columns = [list(filter(None, cells)) for cells in zip(*body, strict=True)]
        headings: list[str] = list(accumulate(top, lambda left, cell: cell or left))
        headings = [heading[:LONGEST_HEADING] for heading in headings]
        spanned = [i for i, cell in enumerate(bottom) if cell and headings[i] and not top[i]]
        covered = all(headings[i] or bottom[i] or not cells for i, cells in enumerate(columns))
        named = [(cell, cells) for cell, cells in zip(bottom, columns, strict=True) if cell]
        if not (spanned and covered) or any(cell in cells for cell, cells in named):
            continue
        # The lower row must be no data: words over figures, or over values that repeat.
        over_figures = any(
            _mostly_numeric(cells) and not _mostly_numeric([cell]) for cell, cells in named
        )
        if not over_figures and not all(_repeats(cells) for _, cells in named):
            continue
        uses = Counter(filter(None, bottom))
        joined = [f"{h} {b}".strip() if b else t for t, h, b in zip(top, headings, bottom)]  # noqa: B905
        names = [
            long if uses[short] != 1 or name_key(long) in wanted else short
            for long, short in zip(joined, bottom, strict=True)
        ]
        # Over a row that names every column by itself, the upper one is a mere title.
        if names != bottom and sum(map(bool, top)) > 1:
            return lower, names
    return None


def refuse_headless(name: str, rows: list[list[str]], expected: Collection[str]) -> None:
    """Raise if the row that was taken for the header is a row like those below it."""
    if len(rows) < 3 or count_names(rows[0], expected):
        return
    like_data, figures = [], []
    for title, *cells in zip_longest(*rows, fillvalue=""):
        title, cells = title.strip(), [cell.strip() for cell in cells if cell.strip()]
        if title and _mostly_numeric(cells):
            like_data.append(_mostly_numeric([title]))
            figures.append((len(title.partition(".")[0]), title))
        elif title and _repeats(cells):
            like_data.append(title in cells)
    # Years, wavelengths and pandas' 0, 1, 2 are names too. They count up.
    counts_up = len(figures) == len(like_data) > 1 and all(a < b for a, b in pairwise(figures))
    if len(like_data) > 1 and all(like_data) and not counts_up:
        raise InvalidInput(
            f"{name} has no header row: it starts with the values "
            f"{join_some(map(quote, rows[0]))}. Put a row of column names above them."
        )


def _mostly_numeric(cells: list[str]) -> bool:
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells) / 2


def _repeats(cells: list[str]) -> bool:
    return len(cells) > 2 * len(set(cells))
