"""What an analyst would check before a fit: the labels, and columns that should not be used."""

import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc
from sklearn.tree import DecisionTreeClassifier

from codir.errors import InvalidInput, TooLarge
from codir.tabular.columns.encoding import Values
from codir.tabular.columns.numerals import decimal_mark, read_numbers
from codir.tabular.dataset.folding import sample_by_class
from codir.tabular.dataset.rows import Rows
from codir.tabular.formats.table import Table, key, listing, mask, plainly, quote
from codir.tabular.limits import MAX_CLASSES
from codir.tabular.results import ColumnSummary

FEW_ROWS = 5
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(index|row|row.?(id|number)|no|nr|#|unnamed: 0)\.?$)"
    r"|[a-z](Id|ID)$"
)


def labelled(table: Table, target: str) -> tuple[Table, list[str], list[str]]:
    """The rows that have a label, their labels as typed, and a warning about the others."""
    labels = table.values(target)
    has_label = mask(labels.is_valid())
    if not has_label.any():
        raise InvalidInput(f"Column {quote(target)} of {table.name} is empty. Fill in the labels.")
    if has_label.all():
        return table, labels.to_pylist(), []
    notice = (
        f"Rows of {table.name} with no label in {quote(target)} were left out: "
        f"{table.where(target, ~has_label)}."
    )
    return table.only(has_label), pc.drop_null(labels).to_pylist(), [notice]


def check_target(table: Table, target: str) -> list[str]:
    """Refuse a column that cannot be a class label, and warn of one that may not be."""
    distinct = table.values(target).unique()
    name, count = f"The target {quote(target)}", len(distinct)
    if count == 1:
        raise InvalidInput(
            f"{name} has only one class, {quote(distinct[0].as_py())}. Add rows of another class."
        )
    numbers = read_numbers(distinct, decimal_mark(table)).values
    numeric = np.isnan(numbers).mean() < 0.1
    fractions = numeric and bool((numbers % 1 > 0).any())
    mostly_unique = count > len(table) / 2
    if (fractions and (count > 20 or (mostly_unique and count > 4))) or (
        numeric and (count > MAX_CLASSES or (mostly_unique and count > 20))
    ):
        raise InvalidInput(
            f"{name} looks continuous: it has {count:,} different numbers. This predicts classes "
            f"(at most {MAX_CLASSES}), so group the numbers into ranges, or name another column."
        )
    check_class_count(target, count)
    if mostly_unique and count > 20:
        raise InvalidInput(
            f"{name} has {count} classes in {len(table)} rows, which is too few rows to learn "
            "them. Name the column that holds the labels."
        )
    if numeric and count > 30:
        return [f"{name} has {count} different numbers. Each is a class, in no order."]
    return []


def check_class_count(target: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise TooLarge(
            f"The target {quote(target)} has {count:,} classes, and the limit is {MAX_CLASSES}. "
            "Merge the rare ones."
        )


def class_warnings(counts: dict[str, int]) -> list[str]:
    warnings = []
    if rare := [f"{quote(label)} ({rows})" for label, rows in counts.items() if rows < FEW_ROWS]:
        warnings.append(f"Classes with too few rows to be learned well: {listing(rare)}.")
    folded = Counter(map(plainly, counts))
    if alike := [quote(label) for label in counts if folded[plainly(label)] > 1]:
        warnings.append(f"Labels that look alike stay separate classes: {listing(alike)}.")
    return warnings


def why_useless(column: ColumnSummary, values: Values, alone: bool) -> str | None:
    """A column that stands `alone` beside the target is meant to be used, even if it counts up."""
    if column.distinct == 0:
        return "it is empty"
    if column.distinct == 1 and column.missing == 0:
        return "it is constant"
    return (
        "it looks like an id, different in every row"
        if not alone and _is_id(column, values)
        else None
    )


def _is_id(column: ColumnSummary, values: Values) -> bool:
    rows = len(values)
    if column.type == "date" or column.distinct < 0.95 * rows:
        return False
    whole = column.type == "number" and not (values % 1 > 0).any()
    if _ID_NAME.search(column.name) and (whole or column.type != "number"):
        return True
    # Any column of a tiny table may be all different by chance.
    if rows < 20:
        return False
    if whole:
        counts_up = (np.diff(values) == 1).mean() > 0.8
        return counts_up or (key(column.name).endswith("id") and np.ptp(values) == rows - 1)
    return column.type == "category"


def giveaway_warnings(rows: Rows, target: str) -> list[str]:
    """A tree on one column alone, grown on half of the rows, gets nearly all the others right."""
    chosen = np.random.default_rng(0).permutation(sample_by_class(rows.y, 2000, seed=0))
    chosen = chosen[np.bincount(rows.y)[rows.y[chosen]] >= FEW_ROWS]
    grow, test = chosen[::2], chosen[1::2]
    if len(test) < 10 or len(np.unique(rows.y[test])) < 2:
        return []
    by_chance = 1 - np.bincount(rows.y[test]).max() / len(test)
    warnings = []
    for column, values in rows.leading():
        # Ranks stay apart in the tree's single precision, and give a gap a value of its own.
        ranks = np.unique(values[chosen], return_inverse=True)[1][:, None]
        tree = DecisionTreeClassifier(random_state=0).fit(ranks[::2], rows.y[grow])
        if (tree.predict(ranks[1::2]) != rows.y[test]).mean() <= 0.04 * by_chance:
            warnings.append(
                f"Column {quote(column.name)} gives {quote(target)} away by itself. If it is not "
                "known until the label is, leave it out with `ignore`."
            )
    return warnings
