"""Bytes to a table of cells as they were typed, and answers back into the same form."""
