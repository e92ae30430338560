"""A collection of up to a million made-up records: how it fills, and how it answers."""
