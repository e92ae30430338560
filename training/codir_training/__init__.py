"""Offline training, evaluation and export of codir bundles. Needs the `train` extra."""
