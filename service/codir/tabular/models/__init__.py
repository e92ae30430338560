"""A table model: how it is fitted, scored and stored, and what it answers."""
