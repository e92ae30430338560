"""A look at a table before anything is fitted."""

from codir.table_io.table import Table
from codir.tabular.columns.fields import ColumnReader, summarize
from codir.tabular.results import Inspection

PREVIEW_ROWS = 10


def inspect(table: Table) -> Inspection:
    """Return a table's column types, first rows and warnings."""
    reader = ColumnReader(table)
    named = {name: cells for name, cells in zip(table.header, table.cells, strict=True) if name}
    return Inspection(
        row_count=len(table),
        columns=[summarize(*reader.infer(name)) for name in named],
        rows=[
            {name: cells[row].as_py() for name, cells in named.items()}
            for row in range(min(PREVIEW_ROWS, len(table)))
        ],
        sheet=table.dialect.sheet,
        sheets=list(table.dialect.sheets),
        warnings=reader.warnings,
    )
