"""The largest model and prediction. docs/tables.md states the same figures."""

MAX_CLASSES = 200
MAX_PROBABILITIES = 10_000_000  # rows to predict, times classes
MAX_REASONS = 100_000  # rows to give reasons for, times the columns that are tried
