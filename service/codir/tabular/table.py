"""Moved to `formats.table`."""

from codir.tabular.formats.table import Table

__all__ = ["Table"]
