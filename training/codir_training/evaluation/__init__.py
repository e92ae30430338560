"""How good a model is on labelled photos: its figures, and the report of a run."""
