"""Giving each image the metadata of the row that names it."""

import re
from collections import defaultdict
from collections.abc import Sequence

from codir.escaping import normalize
from codir.gallery.analysis import BATCH_SIZE
from codir.gallery.collection import Collection
from codir.gallery.library import bulk, cells, sheets
from codir.gallery.library.sheets import MetadataRow
from codir.gallery.library.spreadsheet import cell
from codir.gallery.results import Attached
from codir.store.metadata import Value, joined, printable
from codir.store.records import sources
from codir.store.records.queries import Records
from codir.store.records.record import Record

_MAX_WARNINGS = 100

Parts = tuple[str, ...]


def attach(collection: Collection, data: bytes, name: str) -> Attached:
    """Apply each row of a CSV or JSON Lines file to the image that it names."""
    with collection.database.read() as records:
        keys = records.tallies("field")
    rows, warnings = sheets.read(data, name, keys)
    with collection.database.read() as records:
        files = _PathIndex(records, rows)
        lists = _keys_of_lists(records, files, rows)
    matched, changed, left_out = set(), set(), []
    for start in range(0, len(rows), BATCH_SIZE):
        with collection.write() as records:
            for row in rows[start : start + BATCH_SIZE]:
                found = _find(records, files, row)
                if isinstance(found, str):
                    left_out.append(printable(f"Row {row.number} was left out: {found}."))
                    continue
                matched.add(found.number)
                if bulk.change(records, found, _changed_values(row, found, lists)):
                    changed.add(found.number)
    warnings += left_out[:_MAX_WARNINGS]
    if len(left_out) > _MAX_WARNINGS:
        warnings.append(f"{len(left_out) - _MAX_WARNINGS:,} more rows were left out.")
    return Attached(
        rows=len(rows),
        left_out=len(left_out),
        matched=len(matched),
        changed=len(changed),
        warnings=warnings,
    )


class _PathIndex:
    """Stored paths, found by their ends. A row's path is only text, and is never opened."""

    def __init__(self, records: Records, rows: Sequence[MetadataRow]) -> None:
        wanted = {_parts(row.path) for row in rows if row.path}
        names = {parts[-1:] for parts in wanted}
        self._numbers: dict[Parts, set[int]] = defaultdict(set)
        for path, number in sources.paths(records) if wanted else ():
            if (parts := _parts(path))[-1:] in names:
                for end in {parts[start:] for start in range(len(parts))} & wanted:
                    self._numbers[end].add(number)

    def ending_in(self, path: str) -> set[int]:
        return self._numbers[_parts(path)]


def _find(records: Records, files: _PathIndex, row: MetadataRow) -> Record | str:
    """Return a row's image, or why there is none. Its `id` may be foreign, so the path is tried."""
    if row.id and (record := records.by_id(printable(row.id))):
        return record
    if not row.path:
        return f"no image has the id {row.id!r:.140}" if row.id else "it has no id and no path"
    numbers = files.ending_in(row.path)
    if len(numbers) > 1:
        return f"{len(numbers)} images have a path that ends in {row.path!r:.200}; give more of it"
    found = next(iter(records.by_numbers(numbers).values()), None)
    return found or f"no indexed file has the path {row.path!r:.200}"


def _keys_of_lists(records: Records, files: _PathIndex, rows: Sequence[MetadataRow]) -> set[str]:
    """Return the columns with a semicolon in which one of the rows' images has a list."""
    undecided = {key for row in rows for key, text in row.cells.items() if ";" in text}
    undecided, lists = undecided - {"keywords"}, set[str]()
    for row in rows:
        if undecided - lists and not isinstance(found := _find(records, files, row), str):
            lists |= {key for key in undecided if isinstance(found.metadata.get(key), list)}
    return lists


def _changed_values(row: MetadataRow, record: Record, lists: set[str]) -> dict[str, Value | None]:
    """Return the values that differ from an export's. The cell of a list is split again."""
    held, changed = record.metadata, {}
    for key, value in row.metadata.items():
        text, old = row.cells.get(key), held.get(key)
        if text and (key in lists or key == "keywords" or isinstance(old, list)):
            value = cells.items(text, joined(old), row.separators if key == "keywords" else ";")
        if key not in held or cell(old).strip() not in (text, cell(value)):
            changed[key] = value
    return changed


def _parts(path: str) -> Parts:
    """Split a path of any system into its names."""
    parts = re.split(r"[\\/]+", normalize("NFC", printable(path)))
    return tuple(part for part in parts if part != ".")
