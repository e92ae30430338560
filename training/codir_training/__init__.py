"""Offline training, evaluation and export of codir bundles. Needs the `train` extra."""

import codir  # noqa: F401 (it turns off the telemetry of libraries imported later)
