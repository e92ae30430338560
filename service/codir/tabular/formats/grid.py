"""Rows of a CSV file or a worksheet to a table: where the header is, and what lies under it."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from codir.errors import InvalidInput
from codir.tabular.formats.table import Table, key, listing, quote, tidy_header
from codir.tabular.limits import MAX_COLUMNS, check_shape

Row = tuple[int, list[str]]  # its number, and its cells

HEADER_WITHIN = 50  # rows that are not empty
UNNAMED = 20  # columns kept after the last name: a spreadsheet may pad with thousands
BATCH_CELLS = 100_000  # held as Python strings at a time


def from_grid(name: str, grid: Iterable[list[str]], expected: Collection[str]) -> Table:
    """`expected` are names that the header is known to hold, which helps to find it."""
    rows = ((number, cells) for number, cells in enumerate(grid, 1) if "".join(cells).strip())
    head = list(islice(rows, HEADER_WITHIN))
    if not head:
        raise InvalidInput(f"{name} is empty. Send a header and at least one row.")
    place = _find_header([cells for _, cells in head], expected)
    named = max(i + 1 for i, title in enumerate(head[place][1]) if title.strip())
    check_shape(name, 0, named)
    header = head[place][1][: min(named + UNNAMED, MAX_COLUMNS)]

    short: list[int] = []
    body = _evened(name, chain(head[place + 1 :], rows), header, short)
    numbers: list[int] = []
    batches: list[list[pa.Array]] = [[pa.array([], pa.string())] for _ in header]
    while batch := list(islice(body, BATCH_CELLS // len(header) + 1)):
        numbers += [number for number, _ in batch]
        check_shape(name, len(numbers), len(header))
        by_column = zip(*(cells for _, cells in batch), strict=True)
        for column, cells in zip(batches, by_column, strict=True):
            column.append(pa.array(cells, pa.string()))

    columns = zip(tidy_header(header), map(pa.concat_arrays, batches), strict=True)
    kept = [(title, cells) for title, cells in columns if title or _holds_something(cells)]
    warnings = []
    if short:
        warnings.append(
            f"{name} has fewer cells than its header in row {listing(short)}. "
            "The last ones count as missing."
        )
    return Table(
        name,
        header=tuple(title for title, _ in kept),
        cells=tuple(cells for _, cells in kept),
        row_numbers=np.array(numbers),
        warnings=tuple(warnings),
    )


def _find_header(rows: list[list[str]], expected: Collection[str]) -> int:
    """Titles and notes fill fewer cells than the header, which names every column."""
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
    recurs = any(matches[i] and rows[i] != rows[best] for i in range(best + 1, len(rows)))
    return min(best, first_full) if matches[best] == 1 and recurs else best


def count_names(cells: Iterable[str], expected: Collection[str]) -> int:
    return len(set(map(key, expected)).intersection(map(key, cells)) - {""})


def _evened(name: str, rows: Iterable[Row], header: list[str], short: list[int]) -> Iterator[Row]:
    """Rows as wide as the header. The numbers of those that had to be padded go into `short`."""
    width = len(header)
    named = max(i + 1 for i, title in enumerate(header) if title.strip())
    for number, cells in rows:
        if cells[0] == header[0] and cells[:width] == header:  # files joined end to end repeat it
            continue
        if len(cells) != width:
            if extra := "".join(cells[width:]).strip():
                raise InvalidInput(
                    f"Row {number} of {name} has {len(cells)} cells, and the header has {width}: "
                    f"{quote(extra)} is left over. Put quotes around a value that holds the "
                    "separator, or name the column."
                )
            if len(cells) < named:
                short.append(number)
            cells = (cells + [""] * width)[:width]
        yield number, cells


def _holds_something(cells: pa.Array) -> bool:
    return any(cell.strip() for cell in cells.unique()[:100].to_pylist())
