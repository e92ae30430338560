"""Cells to typed columns, and those to a matrix."""
