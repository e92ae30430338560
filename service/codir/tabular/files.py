"""Moved to `formats.reading`."""

from codir.tabular.formats.reading import read_table

__all__ = ["read_table"]
