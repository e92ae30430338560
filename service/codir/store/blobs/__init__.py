"""Blob stores, for named files that are replaced whole: in a folder, or in PostgreSQL."""
