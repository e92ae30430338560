"""A search: its steps, and its warnings."""
